// A service that knows where each van of a fleet is, and can find one in a given town.
package main

import (
	"fmt"
	"net/http"

	"example.net/services/harness"
	cmap "github.com/orcaman/concurrent-map"
)

const vans = 60

type fleet struct{ towns cmap.ConcurrentMap }

func (f fleet) report(_ http.ResponseWriter, r *http.Request) {
	f.towns.Set(r.PathValue("van"), r.FormValue("town"))
}

func (f fleet) list(w http.ResponseWriter, _ *http.Request) {
	for van := range f.towns.Iter() {
		fmt.Fprintln(w, van.Key, van.Val)
	}
}

func (f fleet) findIn(w http.ResponseWriter, r *http.Request) {
	for van := range f.towns.Iter() {
		if van.Val == r.PathValue("town") {
			fmt.Fprint(w, van.Key)
			return
		}
	}
}

func main() {
	harness.Drive(script)
	f := fleet{cmap.New()}
	for van := range vans {
		f.towns.Set(fmt.Sprint(van), "depot")
	}
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /vans/{van}", f.report)
	routes.HandleFunc("GET /vans", f.list)
	routes.HandleFunc("GET /towns/{town}/van", f.findIn)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		for i := range 3 {
			go harness.Send("PUT", fmt.Sprintf("/vans/%d?town=York", (3*turn+i)%vans), "")
		}
		if turn%8 == 0 {
			harness.Send("GET", "/vans", "")
		}
	},
	Trigger: func() { harness.Send("GET", "/towns/York/van", "") },
	Symptom: harness.Hang,
}
