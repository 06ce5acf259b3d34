// A service that follows a build farm's event stream, and logs the progress of the builds it is told to watch.
package main

import (
	"fmt"
	"log"
	"net/http"
	"sync"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/tmaxmax/go-sse"
)

type watcher struct {
	farm    *sse.Connection
	watches sync.Map
}

func (w *watcher) forget(build string) {
	if remove, ok := w.watches.LoadAndDelete(build); ok {
		remove.(sse.EventCallbackRemover)()
	}
}

func (w *watcher) report(event sse.Event) {
	log.Print(event.Type, " is ", event.Data)
	if event.Data == "cancelled" {
		w.forget(event.Type)
	}
}

func (w *watcher) watch(_ http.ResponseWriter, r *http.Request) {
	w.watches.Store(r.PathValue("build"), w.farm.SubscribeEvent(r.PathValue("build"), w.report))
}

func (w *watcher) unwatch(_ http.ResponseWriter, r *http.Request) { w.forget(r.PathValue("build")) }

func (w *watcher) follow() { harness.Check(w.farm.Connect()) }

func main() {
	harness.Drive(script)
	w := &watcher{farm: sse.NewConnection(harness.Must(http.NewRequest("GET", "http://"+harness.PeerAddress(), nil)))}
	go w.follow()
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /watches/{build}", w.watch)
	routes.HandleFunc("DELETE /watches/{build}", w.unwatch)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("PUT", fmt.Sprint("/watches/build", turn), "")
		if turn > 4 {
			harness.Send("DELETE", fmt.Sprint("/watches/build", turn-4), "")
		}
	},
	Peer: outside.HTTP(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for range time.Tick(300 * time.Millisecond) {
			state := "running"
			if harness.Triggered() {
				state = "cancelled"
			}
			fmt.Fprintf(w, "event: build0\ndata: %s\n\n", state)
			w.(http.Flusher).Flush()
		}
	}),
	Symptom: harness.Hang,
}
