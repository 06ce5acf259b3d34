// A warehouse service that reserves stock in transactions.
package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"expvar"
	"fmt"
	"net/http"
	"net/textproto"
	"time"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

var reserved = expvar.NewInt("reservations")

type StockRepository struct{ db *sql.DB }

func (s StockRepository) Reserve(ctx context.Context, sku string) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if _, err := tx.ExecContext(ctx, "UPDATE stock SET free = free - 1 WHERE sku = ?", sku); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, "INSERT INTO reservations VALUES (?)", sku); err != nil {
		return err
	}
	return tx.Commit()
}

func main() {
	harness.Drive(script)
	repo := StockRepository{sql.OpenDB(connector{})}
	repo.db.SetMaxOpenConns(5)
	repo.db.SetMaxIdleConns(5)
	repo.db.SetConnMaxLifetime(time.Minute)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /reserve/{sku}", func(w http.ResponseWriter, r *http.Request) {
		if err := repo.Reserve(r.Context(), r.PathValue("sku")); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		reserved.Add(1)
	})
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:    load.Clients(20, 60*time.Millisecond, func(id int) error { return load.Call("POST", fmt.Sprint("/reserve/", id), "", "") }),
	Peer:     load.Lines(30*time.Millisecond, func(string) string { return "OK" }),
	LongJobs: true, // database/sql picks a waiter at random, so a few wait for seconds.
	Swing:    15,
}

// connector and conn are a driver that sends each statement as a line.
type connector struct{}
type conn struct{ *textproto.Conn }

func (connector) Driver() driver.Driver { return nil }
func (connector) Connect(context.Context) (driver.Conn, error) {
	c, err := textproto.Dial("tcp", harness.PeerAddress())
	return conn{c}, err
}

func (c conn) Prepare(string) (driver.Stmt, error) { return nil, errors.ErrUnsupported }
func (c conn) Begin() (driver.Tx, error)           { return c, c.roundTrip("BEGIN") }
func (c conn) Commit() error                       { return c.roundTrip("COMMIT") }
func (c conn) Rollback() error                     { return c.roundTrip("ROLLBACK") }
func (c conn) ExecContext(_ context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	return driver.RowsAffected(1), c.roundTrip(fmt.Sprint(query, args))
}

func (c conn) roundTrip(statement string) error {
	if err := c.PrintfLine("%s", statement); err != nil {
		return err
	}
	_, err := c.ReadLine()
	return err
}
