// A sign-in service that checks passwords over one connection to a directory.
package main

import (
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"example.net/services/harness"
	ber "github.com/go-asn1-ber/asn1-ber"
	"github.com/go-ldap/ldap/v3"
)

type directory struct {
	mu      sync.Mutex // A bind changes the identity of the whole connection.
	conn    *ldap.Conn
	checked int
}

func (d *directory) check(user, password string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.checked++
	return d.conn.Bind("uid="+user+",dc=example,dc=net", password)
}

func (d *directory) status(w http.ResponseWriter, _ *http.Request) {
	d.mu.Lock()
	defer d.mu.Unlock()
	fmt.Fprintln(w, d.checked, "passwords checked")
}

func main() {
	harness.Drive(script)
	d := &directory{conn: harness.Must(ldap.DialURL("ldap://" + harness.PeerAddress()))}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /sessions/{user}", func(w http.ResponseWriter, r *http.Request) {
		if d.check(r.PathValue("user"), r.FormValue("password")) != nil {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	routes.HandleFunc("GET /status", d.status)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		go harness.Send("POST", "/sessions/ada?password=example", "")
		go harness.Send("POST", "/sessions/alan?password=example", "")
		harness.Send("POST", "/sessions/grace?password=example", "")
		if turn%4 == 0 {
			harness.Send("GET", "/status", "")
		}
	},
	Peer: func(conn net.Conn) {
		for {
			request, err := ber.ReadPacket(conn)
			if err != nil {
				return
			}
			if harness.Triggered() {
				continue // A firewall has forgotten the connection.
			}
			time.Sleep(50 * time.Millisecond)
			success := ber.DecodePacket([]byte("\x61\x07\x0a\x01\x00\x04\x00\x04\x00"))
			answer := ber.NewSequence("")
			answer.AppendChild(request.Children[0])
			answer.AppendChild(success)
			conn.Write(answer.Bytes())
		}
	},
	Symptom: harness.Hang,
}
