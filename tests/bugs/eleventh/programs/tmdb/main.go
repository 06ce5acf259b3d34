// A service that holds offers in memory, and sweeps out the withdrawn ones every second.
package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	tmdb "github.com/tendermint/tm-db"
)

type market struct{ offers *tmdb.MemDB }

func (m market) sweep() {
	defer harness.Job()()
	offers := harness.Must(m.offers.Iterator(nil, nil))
	defer offers.Close()
	for ; offers.Valid(); offers.Next() {
		if string(offers.Value()) == "withdrawn" {
			harness.Check(m.offers.Delete(offers.Key()))
		}
	}
}

func (m market) keepTidy() {
	for range time.Tick(time.Second) {
		m.sweep()
	}
}

func (m market) update(_ http.ResponseWriter, r *http.Request) {
	for _, id := range strings.Fields(string(harness.Must(io.ReadAll(r.Body)))) {
		harness.Check(m.offers.Set([]byte(id), []byte(r.PathValue("state"))))
	}
}

func (m market) show(w http.ResponseWriter, r *http.Request) {
	w.Write(harness.Must(m.offers.Get([]byte(r.PathValue("id")))))
}

func main() {
	harness.Drive(script)
	m := market{tmdb.NewMemDB()}
	go m.keepTidy()
	routes := http.NewServeMux()
	routes.HandleFunc("POST /states/{state}", m.update)
	routes.HandleFunc("GET /offers/{id}", m.show)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("POST", "/states/open", fmt.Sprint("apples", turn%10))
		harness.Send("POST", "/states/withdrawn", fmt.Sprint("apples", (turn+5)%10))
		harness.Send("GET", "/offers/apples1", "")
	},
	Trigger: func() {
		var ids strings.Builder
		for i := range 300 {
			fmt.Fprintf(&ids, "pears%d ", i)
		}
		harness.Send("POST", "/states/open", ids.String())
	},
	Symptom: harness.Hang,
}
