// A service that counts the views of wiki pages in PostgreSQL, and archives pages on request.
package main

import (
	"context"
	"fmt"
	"net"
	"net/http"

	"example.net/services/harness"
	"example.net/services/twelfth/postgres"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgxpool"
)

type wiki struct{ db *pgxpool.Pool }

func (k wiki) view(w http.ResponseWriter, r *http.Request) {
	_, err := k.db.Exec(context.Background(), "UPDATE pages SET views = views + 1 WHERE name = $1", r.PathValue("page"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
}

func (k wiki) archive(w http.ResponseWriter, r *http.Request) {
	_, err := k.db.Query(context.Background(), "UPDATE pages SET archived = true WHERE name = $1", r.PathValue("page"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
}

func main() {
	harness.Drive(script)
	const options = "&pool_max_conns=4&default_query_exec_mode=simple_protocol"
	k := wiki{harness.Must(pgxpool.New(context.Background(), postgres.URL()+options))}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /pages/{page}", k.view)
	routes.HandleFunc("DELETE /pages/{page}", k.archive)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) { harness.Send("GET", fmt.Sprint("/pages/topic", turn%5), "") },
	Trigger: func() {
		for draft := range 4 {
			harness.Send("DELETE", fmt.Sprint("/pages/draft", draft), "")
		}
	},
	Peer:    func(conn net.Conn) { postgres.Play(conn, func(*pgproto3.Backend, string) {}) },
	Symptom: harness.Hang,
}
