// A gateway that limits each caller's rate, and starts with empty counters whenever its limit is set.
package main

import (
	"net/http"
	"strconv"
	"sync"
	"time"

	"example.net/services/harness"
	"github.com/TykTechnologies/leakybucket/memorycache"
)

type gateway struct {
	mu       sync.Mutex
	limit    uint
	counters *memorycache.Storage
}

func (g *gateway) configure(_ http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.limit = uint(harness.Must(strconv.Atoi(r.FormValue("limit"))))
	g.counters = memorycache.New()
}

func (g *gateway) admit(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	bucket := harness.Must(g.counters.Create(r.PathValue("caller"), g.limit, time.Second))
	if _, err := bucket.Add(1); err != nil {
		w.WriteHeader(http.StatusTooManyRequests)
	}
}

func main() {
	harness.Drive(script)
	g := &gateway{limit: 50, counters: memorycache.New()}
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /settings", g.configure)
	routes.HandleFunc("POST /calls/{caller}", g.admit)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("POST", "/calls/shop", "")
		if harness.Triggered() && turn%2 == 0 {
			harness.Send("PUT", "/settings?limit=60", "")
		}
	},
	Symptom: harness.Leak,
}
