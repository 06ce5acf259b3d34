// A service that keeps this year's database open, and opens an earlier year's for the length of a request.
package main

import (
	"database/sql"
	"net"
	"net/http"

	"example.net/services/harness"
	_ "github.com/go-mysql-org/go-mysql/driver"
	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/server"
	"github.com/uptrace/opentelemetry-go-extra/otelsql"
)

type ledger struct{ current *sql.DB }

func open(year string) *sql.DB {
	return harness.Must(otelsql.Open("mysql", "ledger@"+harness.PeerAddress()+"/"+year))
}

func (l ledger) reconcile(w http.ResponseWriter, r *http.Request) {
	db := l.current
	if year := r.FormValue("year"); year != "" {
		db = open(year)
		defer db.Close()
	}
	if _, err := db.ExecContext(r.Context(), "UPDATE entries SET reconciled = 1"); err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /reconcile", ledger{open("current")}.reconcile)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) {
		harness.Send("POST", "/reconcile", "")
		if harness.Triggered() {
			harness.Send("POST", "/reconcile?year=2019", "")
		}
	},
	Peer: func(raw net.Conn) {
		conn := harness.Must(server.NewConn(raw, "ledger", "", database{}))
		for conn.HandleCommand() == nil {
		}
	},
	Symptom: harness.Leak,
}

type database struct{ server.EmptyHandler }

func (database) UseDB(string) error { return nil }
func (database) HandleQuery(string) (*mysql.Result, error) {
	return &mysql.Result{AffectedRows: 1}, nil
}
