// An address book. An import is one transaction, and the lines that it rejects are kept for review.
package main

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"

	"example.net/services/harness"
	"github.com/syndtr/goleveldb/leveldb"
)

type book struct{ db *leveldb.DB }

func (b book) reject(line string) { harness.Check(b.db.Put([]byte("rejected/"+line), nil, nil)) }

func (b book) importAll(_ http.ResponseWriter, r *http.Request) {
	transaction := harness.Must(b.db.OpenTransaction())
	defer transaction.Discard()
	for lines := bufio.NewScanner(r.Body); lines.Scan(); {
		name, address, valid := strings.Cut(lines.Text(), ",")
		if !valid {
			b.reject(lines.Text())
			continue
		}
		harness.Check(transaction.Put([]byte(name), []byte(address), nil))
	}
	harness.Check(transaction.Commit())
}

func (b book) save(_ http.ResponseWriter, r *http.Request) {
	harness.Check(b.db.Put([]byte(r.PathValue("name")), []byte(r.FormValue("address")), nil))
}

func (b book) find(w http.ResponseWriter, r *http.Request) {
	address, _ := b.db.Get([]byte(r.PathValue("name")), nil)
	w.Write(address)
}

func main() {
	harness.Drive(script)
	b := book{harness.Must(leveldb.OpenFile("book", nil))}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /imports", b.importAll)
	routes.HandleFunc("PUT /people/{name}", b.save)
	routes.HandleFunc("GET /people/{name}", b.find)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("GET", "/people/ada", "")
		harness.Send("PUT", fmt.Sprintf("/people/guest%d?address=Leeds", turn), "")
		if turn%6 == 0 {
			harness.Send("POST", "/imports", "ada,London\nalan,Wilmslow\n")
		}
	},
	Trigger: func() { harness.Send("POST", "/imports", "grace,Arlington\nedsger\n") },
	Symptom: harness.Hang,
}
