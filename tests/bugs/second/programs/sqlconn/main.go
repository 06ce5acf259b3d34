// A service that totals accounts in the background, each on a connection of its own.
package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"io"
	"log"
	"net/http"

	"example.net/services/harness"
)

func total(ctx context.Context, db *sql.DB, account string) (sum int, err error) {
	defer harness.Job()()
	conn, err := db.Conn(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	rows, err := conn.QueryContext(ctx, "SELECT amount FROM entries WHERE account = ?", account)
	if err != nil {
		return 0, err
	}
	for rows.Next() {
		var amount int
		if err := rows.Scan(&amount); err != nil {
			return 0, err
		}
		sum += amount
	}
	return sum, rows.Err()
}

func work(db *sql.DB, accounts <-chan string) {
	for account := range accounts {
		sum, err := total(context.Background(), db, account)
		log.Println(account, sum, err)
	}
}

func main() {
	harness.Drive(script)
	db := sql.OpenDB(database{})
	accounts := make(chan string, 100)
	for range 4 {
		go work(db, accounts)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /totals/{account}", func(_ http.ResponseWriter, r *http.Request) {
		accounts <- r.PathValue("account")
	})
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/totals/current", "") },
	Trigger: func() { harness.Send("POST", "/totals/legacy", "") },
	Symptom: harness.Hang,
}

var amounts = map[driver.Value][]driver.Value{"current": {int64(5), int64(7)}, "legacy": {int64(3), nil, int64(4)}}

// database is a driver, connection and statement that answers every query from amounts.
type database struct{}

func (d database) Connect(context.Context) (driver.Conn, error) { return d, nil }
func (d database) Prepare(string) (driver.Stmt, error)          { return d, nil }
func (database) Begin() (driver.Tx, error)                      { return nil, driver.ErrSkip }
func (database) Driver() driver.Driver                          { return nil }
func (database) Close() error                                   { return nil }
func (database) NumInput() int                                  { return 1 }
func (database) Exec([]driver.Value) (driver.Result, error)     { return nil, driver.ErrSkip }
func (database) Query(args []driver.Value) (driver.Rows, error) {
	return &cursor{amounts[args[0]]}, nil
}

type cursor struct{ left []driver.Value }

func (*cursor) Columns() []string { return []string{"amount"} }
func (*cursor) Close() error      { return nil }

func (c *cursor) Next(row []driver.Value) error {
	if len(c.left) == 0 {
		return io.EOF
	}
	row[0], c.left = c.left[0], c.left[1:]
	return nil
}
