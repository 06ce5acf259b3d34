// A cache of query plans, which is flushed when the schema changes.
package main

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"example.net/services/harness"
	"github.com/dgraph-io/ristretto"
)

type planner struct{ plans *ristretto.Cache }

func weigh(any) int64 {
	time.Sleep(time.Millisecond) // The plan is walked.
	return 1
}

// prepare answers once the plans can be read back.
func (p planner) prepare(_ http.ResponseWriter, r *http.Request) {
	queries, _ := strconv.Atoi(r.FormValue("queries"))
	for query := range queries {
		p.plans.Set(fmt.Sprint(r.PathValue("client"), "/", query), "plan", 0)
	}
	p.plans.Wait()
}

func (p planner) flush(http.ResponseWriter, *http.Request) { p.plans.Clear() }

func main() {
	harness.Drive(script)
	config := &ristretto.Config{NumCounters: 10_000, MaxCost: 1 << 20, BufferItems: 64, Cost: weigh}
	p := planner{harness.Must(ristretto.NewCache(config))}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /plans/{client}", p.prepare)
	routes.HandleFunc("DELETE /plans", p.flush)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("POST", "/plans/web?queries=3", "")
		if turn%10 == 0 {
			harness.Send("DELETE", "/plans", "")
		}
	},
	Trigger: func() {
		go harness.Send("POST", "/plans/batch?queries=1500", "")
		time.Sleep(500 * time.Millisecond)
		harness.Send("DELETE", "/plans", "")
	},
	Symptom: harness.Hang,
}
