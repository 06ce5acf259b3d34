// A service that shows and renews library loans, over five database connections.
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
	"time"

	"example.net/services/harness"
	"github.com/jmoiron/sqlx"
)

type desk struct{ db *sqlx.DB }

func (d desk) show(w http.ResponseWriter, r *http.Request) {
	var due string
	harness.Check(d.db.Get(&due, "SELECT due FROM loans WHERE id = ?", r.PathValue("id")))
	fmt.Fprint(w, due)
}

func (d desk) renew(w http.ResponseWriter, r *http.Request) {
	row := d.db.QueryRowx("UPDATE loans SET due = due + 14 WHERE id = ? RETURNING due", r.PathValue("id"))
	harness.Check(row.Err())
	if r.FormValue("quiet") != "" {
		return
	}
	var due string
	harness.Check(row.Scan(&due))
	fmt.Fprint(w, due)
}

func main() {
	harness.Drive(script)
	sql.Register("lines", lineDriver{})
	d := desk{sqlx.MustOpen("lines", harness.PeerAddress())}
	d.db.SetMaxOpenConns(5)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /loans/{id}", d.show)
	routes.HandleFunc("POST /loans/{id}/renewal", d.renew)
	harness.Serve(routes)
}

// The database takes a query as a line, and answers with one value.
type (
	lineDriver struct{}
	lineConn   struct{ net.Conn }
	lineRows   struct{ value string }
)

func (lineDriver) Open(address string) (driver.Conn, error) {
	conn, err := net.Dial("tcp", address)
	return lineConn{conn}, err
}

func (lineConn) Prepare(string) (driver.Stmt, error) { return nil, errors.ErrUnsupported }
func (lineConn) Begin() (driver.Tx, error)           { return nil, errors.ErrUnsupported }

func (c lineConn) QueryContext(_ context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	var rows lineRows
	fmt.Fprintln(c, query, args)
	_, err := fmt.Fscanln(c, &rows.value)
	return &rows, err
}

func (*lineRows) Columns() []string { return []string{"due"} }
func (*lineRows) Close() error      { return nil }

func (r *lineRows) Next(row []driver.Value) error {
	if r.value == "" {
		return io.EOF
	}
	row[0], r.value = r.value, ""
	return nil
}

var script = harness.Script{
	Usual: func(turn int) {
		go harness.Send("GET", fmt.Sprint("/loans/", turn), "")
		if harness.Triggered() && turn%2 == 0 {
			go harness.Send("POST", "/loans/4/renewal?quiet=1", "")
		} else {
			go harness.Send("POST", "/loans/4/renewal", "")
		}
	},
	Peer: func(conn net.Conn) {
		for queries := bufio.NewScanner(conn); queries.Scan(); {
			time.Sleep(50 * time.Millisecond)
			fmt.Fprintln(conn, "2024-05-14")
		}
	},
	Symptom: harness.Hang,
}
