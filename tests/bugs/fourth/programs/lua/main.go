// A service that prices parcels by a Lua rule, in a pool of interpreters and with a time limit.
package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"example.net/services/harness"
	lua "github.com/yuin/gopher-lua"
)

const rule = `local _, rate = rates:receive(); price = 3 + 2 * rate`

var zoneRates = map[string]lua.LNumber{"home": 1, "europe": 4}

type pricer struct{ interpreters chan *lua.LState }

func lookUpRate(zone string, rates chan<- lua.LValue) {
	time.Sleep(40 * time.Millisecond) // Asking the carrier.
	if rate, known := zoneRates[zone]; known {
		rates <- rate
	}
}

func (p pricer) quote(w http.ResponseWriter, r *http.Request) {
	state := <-p.interpreters
	defer func() { p.interpreters <- state }()
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	state.SetContext(ctx)
	rates := make(chan lua.LValue, 1)
	state.SetGlobal("rates", lua.LChannel(rates))
	go lookUpRate(r.PathValue("zone"), rates)
	if err := state.DoString(rule); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	fmt.Fprint(w, state.GetGlobal("price"))
}

func main() {
	harness.Drive(script)
	p := pricer{make(chan *lua.LState, 3)}
	for range cap(p.interpreters) {
		p.interpreters <- lua.NewState()
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /quotes/{zone}", p.quote)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("GET", "/quotes/europe", "") },
	Trigger: func() {
		for range 3 {
			harness.Send("GET", "/quotes/antarctica", "")
		}
	},
	Symptom: harness.Hang,
}
