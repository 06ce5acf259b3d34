// A stock service on a pool of two database connections, with prepared statements.
package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"net/http"
	"time"

	"example.net/services/harness"
	"gorm.io/gorm"
	"gorm.io/gorm/utils/tests"
)

type stock struct{ db *gorm.DB }

func adjust(db *gorm.DB, depot string, change int) error {
	return db.Table("depot_"+depot).Where("item = ?", "bolt").Update("count", gorm.Expr("count + ?", change)).Error
}

func (s stock) order(_ http.ResponseWriter, r *http.Request) {
	harness.Check(s.db.Transaction(func(tx *gorm.DB) error {
		time.Sleep(200 * time.Millisecond) // The payment is authorised.
		return adjust(tx, r.PathValue("depot"), -1)
	}))
}

func (s stock) restock(_ http.ResponseWriter, r *http.Request) {
	harness.Check(adjust(s.db, r.PathValue("depot"), 10))
}

func main() {
	harness.Drive(script)
	pool := sql.OpenDB(database{})
	pool.SetMaxOpenConns(2)
	config := &gorm.Config{ConnPool: pool, PrepareStmt: true, SkipDefaultTransaction: true}
	s := stock{harness.Must(gorm.Open(tests.DummyDialector{}, config))}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /order/{depot}", s.order)
	routes.HandleFunc("POST /restock/{depot}", s.restock)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) {
		harness.Send("POST", "/restock/main", "")
		harness.Send("POST", "/order/main", "")
	},
	// The requests must overlap on a statement that is not yet prepared, so each try uses a new table.
	Trigger: func() {
		for depot := range 5 {
			go harness.Send("POST", fmt.Sprint("/order/", depot), "")
			go harness.Send("POST", fmt.Sprint("/order/", depot), "")
			time.Sleep(100 * time.Millisecond)
			harness.Send("POST", fmt.Sprint("/restock/", depot), "")
		}
	},
	Symptom: harness.Hang,
}

// database is a driver, connection, statement and transaction that accepts everything at once.
type database struct{}

func (d database) Connect(context.Context) (driver.Conn, error) { return d, nil }
func (d database) Prepare(string) (driver.Stmt, error)          { return d, nil }
func (d database) Begin() (driver.Tx, error)                    { return d, nil }
func (database) Driver() driver.Driver                          { return nil }
func (database) Close() error                                   { return nil }
func (database) Commit() error                                  { return nil }
func (database) Rollback() error                                { return nil }
func (database) NumInput() int                                  { return -1 }
func (database) Exec([]driver.Value) (driver.Result, error)     { return driver.RowsAffected(1), nil }
func (database) Query([]driver.Value) (driver.Rows, error)      { return nil, driver.ErrSkip }
