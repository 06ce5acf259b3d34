// A store of logins that expire, with a listing for operators.
package main

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"example.net/services/harness"
	"github.com/tidwall/buntdb"
)

type logins struct{ db *buntdb.DB }

func (l logins) add(user string) error {
	return l.db.Update(func(tx *buntdb.Tx) error {
		_, _, err := tx.Set(user, "192.0.2.1", &buntdb.SetOptions{Expires: true, TTL: time.Hour})
		return err
	})
}

func (l logins) remaining(user string) (left time.Duration) {
	l.db.View(func(tx *buntdb.Tx) (err error) {
		left, err = tx.TTL(user)
		return err
	})
	return left
}

func (l logins) signIn(_ http.ResponseWriter, r *http.Request) {
	harness.Check(l.add(r.PathValue("user")))
}

func (l logins) check(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintln(w, l.remaining(r.PathValue("user")))
}

func (l logins) list(w http.ResponseWriter, _ *http.Request) {
	l.db.View(func(tx *buntdb.Tx) error {
		return tx.Ascend("", func(user, address string) bool {
			fmt.Fprintln(w, user, locate(address), l.remaining(user))
			return true
		})
	})
}

func locate(string) string {
	time.Sleep(5 * time.Millisecond)
	return "unknown"
}

func main() {
	harness.Drive(script)
	l := logins{harness.Must(buntdb.Open(":memory:"))}
	for user := range 300 {
		harness.Check(l.add(strconv.Itoa(user)))
	}
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /logins/{user}", l.signIn)
	routes.HandleFunc("GET /logins/{user}", l.check)
	routes.HandleFunc("GET /logins", l.list)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		method := "GET"
		if turn%3 == 0 {
			method = "PUT"
		}
		harness.Send(method, "/logins/"+strconv.Itoa(turn), "")
	},
	Trigger: func() { harness.Send("GET", "/logins", "") },
	Symptom: harness.Hang,
}
