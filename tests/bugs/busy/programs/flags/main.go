// A feature-flag server with blocking queries.
package main

import (
	"context"
	"encoding/json"
	"expvar"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

var answered = expvar.NewInt("polls")

type flagStore struct {
	mu      sync.Mutex
	changed *sync.Cond
	index   int
	values  map[string]string
}

func (s *flagStore) set(name, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.values[name] = value
	s.index++
	s.changed.Broadcast()
}

func (s *flagStore) waitPast(ctx context.Context, index int) map[string]string {
	stop := context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.changed.Broadcast()
	})
	defer stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.index <= index && ctx.Err() == nil {
		s.changed.Wait()
	}
	return maps.Clone(s.values)
}

func main() {
	harness.Drive(script)
	store := &flagStore{values: map[string]string{}}
	store.changed = sync.NewCond(&store.mu)
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /flags/{name}", func(_ http.ResponseWriter, r *http.Request) {
		store.set(r.PathValue("name"), r.FormValue("value"))
	})
	routes.HandleFunc("GET /flags", func(w http.ResponseWriter, r *http.Request) {
		index, _ := strconv.Atoi(r.FormValue("index"))
		ctx, cancel := context.WithTimeout(r.Context(), 25*time.Second)
		defer cancel()
		json.NewEncoder(w).Encode(store.waitPast(ctx, index))
		answered.Add(1)
	})
	harness.Serve(routes)
}

var seen [41]int // The last is the operator's.

var script = harness.Script{
	Usual: load.Mix(
		load.Clients(40, 20*time.Millisecond, func(id int) error {
			seen[id]++
			return load.Call("GET", fmt.Sprint("/flags?index=", seen[id]-1), "", fmt.Sprintf(`"%d"`, seen[id]))
		}),
		load.Clients(1, 12*time.Second, func(int) error {
			seen[40]++
			return load.Call("PUT", fmt.Sprint("/flags/rollout?value=", seen[40]), "", "")
		}),
	),
	LongJobs: true,
}
