// A service that counts visits in MySQL, over a pool of four connections.
package main

import (
	"database/sql"
	"io"
	"net"
	"net/http"

	"example.net/services/harness"
	_ "github.com/go-sql-driver/mysql"
)

type counter struct{ db *sql.DB }

func (c counter) visit(w http.ResponseWriter, r *http.Request) {
	if _, err := c.db.Exec("UPDATE pages SET visits = visits + 1 WHERE name = ?", r.PathValue("page")); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

func main() {
	harness.Drive(script)
	db := harness.Must(sql.Open("mysql", "web@tcp("+harness.PeerAddress()+")/site?timeout=1s&interpolateParams=true"))
	db.SetMaxOpenConns(4)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /visits/{page}", counter{db}.visit)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/visits/home", "") },
	Peer:    database,
	Symptom: harness.Hang,
}

// database accepts any login. It answers each statement with OK until the trigger, and with nothing after it.
func database(conn net.Conn) {
	defer conn.Close()
	const ok = "\x00\x01\x00\x02\x00\x00\x00"
	// Version, id, salt, capabilities, fields that may be zero, more salt and the login method.
	greeting := "\x0a8.0.0\x00" + "\x01\x00\x00\x00" + "saltsalt\x00" + "\x00\x82" +
		string(make([]byte, 16)) + "saltsaltsalt\x00" + "mysql_native_password\x00"
	send := func(sequence byte, body string) { conn.Write(append([]byte{byte(len(body)), 0, 0, sequence}, body...)) }
	send(0, greeting)
	for header := make([]byte, 4); ; {
		if _, err := io.ReadFull(conn, header); err != nil {
			return
		}
		io.CopyN(io.Discard, conn, int64(header[0])|int64(header[1])<<8)
		if login := header[3] > 0; login || !harness.Triggered() {
			send(header[3]+1, ok)
		}
	}
}
