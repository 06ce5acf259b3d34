// A service that adds up a customer's invoices.
package main

import (
	"database/sql"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"

	"example.net/services/harness"
	_ "github.com/go-mysql-org/go-mysql/driver"
	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/server"
)

type accounts struct{ db *sql.DB }

func (a accounts) owed(customer int) (total int, err error) {
	rows, err := a.db.Query(fmt.Sprintf("SELECT amount FROM invoices WHERE customer = %d", customer))
	if err != nil {
		return 0, err
	}
	for rows.Next() {
		var amount int
		if err := rows.Scan(&amount); err != nil {
			return 0, err
		}
		total += amount
	}
	return total, rows.Err()
}

func (a accounts) balance(w http.ResponseWriter, r *http.Request) {
	customer, _ := strconv.Atoi(r.PathValue("customer"))
	total, err := a.owed(customer)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	fmt.Fprint(w, total)
}

func main() {
	harness.Drive(script)
	db := harness.Must(sql.Open("mysql", "accounts@"+harness.PeerAddress()+"/billing"))
	db.SetMaxOpenConns(4)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /balances/{customer}", accounts{db}.balance)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) {
		harness.Send("GET", "/balances/12", "")
		if harness.Triggered() {
			harness.Send("GET", "/balances/13", "")
		}
	},
	Peer: func(raw net.Conn) {
		conn := harness.Must(server.NewConn(raw, "accounts", "", database{}))
		for conn.HandleCommand() == nil {
		}
	},
	Symptom: harness.Hang,
}

type database struct{ server.EmptyHandler }

func (database) UseDB(string) error { return nil }

func (database) HandleQuery(query string) (*mysql.Result, error) {
	invoices := [][]any{{40}, {25}}
	if strings.HasSuffix(query, " 13") {
		invoices[1][0] = nil
	}
	rows, err := mysql.BuildSimpleTextResultset([]string{"amount"}, invoices)
	return &mysql.Result{Resultset: rows}, err
}
