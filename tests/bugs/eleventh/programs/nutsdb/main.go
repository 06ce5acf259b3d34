// A service that books orders in the background, and keeps a record of the ones sent by express.
package main

import (
	"fmt"
	"net/http"

	"example.net/services/harness"
	"github.com/xujiajun/nutsdb"
)

type order struct{ id, delivery string }

type ledger struct {
	db      *nutsdb.DB
	pending chan order
}

func (l ledger) noteExpress(o order) error {
	tx := harness.Must(l.db.Begin(true))
	harness.Check(tx.Put("express", []byte(o.id), []byte("due"), nutsdb.Persistent))
	return tx.Commit()
}

func (l ledger) book(o order) {
	defer harness.Job()()
	harness.Check(l.db.Update(func(tx *nutsdb.Tx) error {
		if o.delivery == "express" {
			harness.Check(l.noteExpress(o))
		}
		return tx.Put("orders", []byte(o.id), []byte(o.delivery), nutsdb.Persistent)
	}))
}

func (l ledger) run() {
	for o := range l.pending {
		l.book(o)
	}
}

func (l ledger) accept(_ http.ResponseWriter, r *http.Request) {
	l.pending <- order{r.PathValue("id"), r.FormValue("delivery")}
}

func main() {
	harness.Drive(script)
	options := nutsdb.DefaultOptions
	options.Dir, options.SyncEnable = "ledger", false
	l := ledger{harness.Must(nutsdb.Open(options)), make(chan order, 4096)}
	go l.run()
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /orders/{id}", l.accept)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(turn int) { harness.Send("PUT", fmt.Sprintf("/orders/%d?delivery=post", turn), "") },
	Trigger: func() { harness.Send("PUT", "/orders/gift?delivery=express", "") },
	Symptom: harness.Hang,
}
