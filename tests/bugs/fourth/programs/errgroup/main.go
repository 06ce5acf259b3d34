// A service that gathers the viewer counts of live streams, a few calls at a time.
package main

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"golang.org/x/sync/errgroup"
)

const renditions = 3

var streams, viewers atomic.Int64

func countRendition() error {
	time.Sleep(30 * time.Millisecond) // Asking the edge.
	viewers.Add(1)
	return nil
}

func countStream(calls *errgroup.Group) error {
	time.Sleep(30 * time.Millisecond) // Listing the renditions.
	for range renditions {
		calls.Go(countRendition)
	}
	return nil
}

func collect() error {
	defer harness.Job()()
	var calls errgroup.Group
	calls.SetLimit(5)
	for range streams.Load() {
		calls.Go(func() error { return countStream(&calls) })
	}
	return calls.Wait()
}

func collectForever() {
	for range time.Tick(500 * time.Millisecond) {
		harness.Check(collect())
	}
}

func main() {
	harness.Drive(script)
	go collectForever()
	routes := http.NewServeMux()
	routes.HandleFunc("POST /streams", func(http.ResponseWriter, *http.Request) { streams.Add(1) })
	routes.HandleFunc("GET /viewers", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, viewers.Load()) })
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		if turn < 4 {
			harness.Send("POST", "/streams", "")
		}
		harness.Send("GET", "/viewers", "")
	},
	Trigger: func() { harness.Send("POST", "/streams", "") },
	Symptom: harness.Hang,
}
