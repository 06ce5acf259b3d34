// Live scores over server-sent events.
package main

import (
	"expvar"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

var delivered = expvar.NewInt("events")

type Broker struct {
	mu      sync.Mutex
	viewers map[chan string]string
}

func (b *Broker) Publish(w http.ResponseWriter, r *http.Request) {
	score, _ := io.ReadAll(r.Body)
	b.mu.Lock()
	defer b.mu.Unlock()
	for viewer, match := range b.viewers {
		if match == r.PathValue("match") {
			select {
			case viewer <- string(score):
			default: // The next score supersedes this one.
			}
		}
	}
}

func (b *Broker) Stream(w http.ResponseWriter, r *http.Request) {
	scores := make(chan string, 4)
	b.mu.Lock()
	b.viewers[scores] = r.PathValue("match")
	b.mu.Unlock()
	defer func() {
		b.mu.Lock()
		delete(b.viewers, scores)
		b.mu.Unlock()
	}()
	w.Header().Set("Content-Type", "text/event-stream")
	keepAlive := time.NewTicker(15 * time.Second)
	defer keepAlive.Stop()
	for http.NewResponseController(w).Flush() == nil {
		select {
		case score := <-scores:
			fmt.Fprintf(w, "data: %s\n\n", score)
			delivered.Add(1)
		case <-keepAlive.C:
			fmt.Fprint(w, ":\n\n")
		case <-r.Context().Done():
			return
		}
	}
}

func main() {
	harness.Drive(script)
	broker := &Broker{viewers: map[chan string]string{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /matches/{match}", broker.Stream)
	routes.HandleFunc("POST /matches/{match}", broker.Publish)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: load.Mix(
		load.Clients(55, 0, func(int) error { return load.Follow("/matches/final", 10*time.Second) }),
		load.Clients(25, 0, func(int) error { return load.Follow("/matches/tomorrow", 25*time.Second) }),
		load.Clients(1, 700*time.Millisecond, func(int) error { return load.Call("POST", "/matches/final", "88-85", "") }),
	),
	LongJobs: true,
}
