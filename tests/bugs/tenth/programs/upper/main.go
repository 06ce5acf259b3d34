// A service that reads a league table from a database, and can have the database recompute it.
package main

import (
	"bufio"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/upper/db/v4"
	"github.com/upper/db/v4/adapter/mysql"
)

type league struct{ session db.Session }

func (l league) leader(w http.ResponseWriter, _ *http.Request) {
	var team struct {
		Name string `db:"name"`
	}
	harness.Check(l.session.SQL().Select("name").From("standings").OrderBy("-points").One(&team))
	fmt.Fprint(w, team.Name)
}

func (l league) recompute(w http.ResponseWriter, _ *http.Request) {
	if _, err := l.session.SQL().Query("SELECT recompute_standings()"); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

func main() {
	harness.Drive(script)
	l := league{harness.Must(mysql.New(sql.OpenDB(connector{})))}
	l.session.SetMaxOpenConns(6)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /leader", l.leader)
	routes.HandleFunc("POST /recompute", l.recompute)
	harness.Serve(routes)
}

// The driver sends a query as a line, and gets one value back.
type (
	connector  struct{}
	connection struct{ net.Conn }
	result     struct{ value string }
)

func (connector) Driver() driver.Driver { return nil }

func (connector) Connect(context.Context) (driver.Conn, error) {
	conn, err := net.Dial("tcp", harness.PeerAddress())
	return connection{conn}, err
}

func (connection) Prepare(string) (driver.Stmt, error) { return nil, errors.ErrUnsupported }
func (connection) Begin() (driver.Tx, error)           { return nil, errors.ErrUnsupported }

func (c connection) QueryContext(_ context.Context, query string, _ []driver.NamedValue) (driver.Rows, error) {
	fmt.Fprintf(c, "%q\n", query)
	line, err := bufio.NewReader(c).ReadString('\n')
	return &result{strings.TrimSpace(line)}, err
}

func (*result) Columns() []string { return []string{"name"} }
func (*result) Close() error      { return nil }

func (r *result) Next(row []driver.Value) error {
	if r.value == "" {
		return io.EOF
	}
	row[0], r.value = r.value, ""
	return nil
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("GET", "/leader", "")
		if harness.Triggered() && turn%2 == 0 {
			go harness.Send("POST", "/recompute", "")
		}
	},
	Peer: func(conn net.Conn) {
		defer conn.Close()
		for queries := bufio.NewScanner(conn); queries.Scan(); {
			time.Sleep(40 * time.Millisecond)
			fmt.Fprintln(conn, "Rovers")
		}
	},
	Symptom: harness.Hang,
}
