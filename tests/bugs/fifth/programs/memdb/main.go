// A directory of staff and their teams, kept in memory.
package main

import (
	"fmt"
	"net/http"

	"example.net/services/harness"
	"github.com/hashicorp/go-memdb"
)

type person struct{ Name, Team string }

type directory struct{ db *memdb.MemDB }

func (d directory) hire(w http.ResponseWriter, r *http.Request) {
	txn := d.db.Txn(true)
	defer txn.Abort()
	if err := txn.Insert("staff", &person{Name: r.PathValue("name")}); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	txn.Commit()
}

func (d directory) assign(w http.ResponseWriter, r *http.Request) {
	txn := d.db.Txn(true)
	found, err := txn.First("staff", "id", r.PathValue("name"))
	if err != nil || found == nil {
		http.NotFound(w, r)
		return
	}
	harness.Check(txn.Insert("staff", &person{found.(*person).Name, r.PathValue("team")}))
	txn.Commit()
}

func (d directory) show(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, harness.Must(d.db.Txn(false).First("staff", "id", r.PathValue("name"))))
}

func main() {
	harness.Drive(script)
	byName := &memdb.IndexSchema{Name: "id", Unique: true, Indexer: &memdb.StringFieldIndex{Field: "Name"}}
	staff := &memdb.TableSchema{Name: "staff", Indexes: map[string]*memdb.IndexSchema{"id": byName}}
	d := directory{harness.Must(memdb.NewMemDB(&memdb.DBSchema{Tables: map[string]*memdb.TableSchema{"staff": staff}}))}
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /staff/{name}", d.hire)
	routes.HandleFunc("GET /staff/{name}", d.show)
	routes.HandleFunc("PUT /teams/{team}/{name}", d.assign)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		name := fmt.Sprint("clerk", turn)
		harness.Send("PUT", "/staff/"+name, "")
		harness.Send("PUT", "/teams/billing/"+name, "")
		harness.Send("GET", "/staff/"+name, "")
	},
	Trigger: func() { harness.Send("PUT", "/teams/billing/nobody", "") },
	Symptom: harness.Hang,
}
