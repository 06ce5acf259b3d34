// A service that follows three feeds of exchange rates, and serves the latest of each.
package main

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/donovanhide/eventsource"
)

var rates sync.Map

func follow(currency string, feed *eventsource.Stream) {
	refreshed := harness.Job()
	for event := range feed.Events {
		rates.Store(currency, event.Data())
		refreshed()
		refreshed = harness.Job()
	}
}

func showRate(w http.ResponseWriter, r *http.Request) {
	rate, _ := rates.Load(r.PathValue("currency"))
	fmt.Fprint(w, rate)
}

func main() {
	harness.Drive(script)
	for _, currency := range []string{"chf", "nok", "yen"} {
		request := harness.Must(http.NewRequest("GET", "http://"+harness.PeerAddress()+"/"+currency, nil))
		go follow(currency, harness.Must(eventsource.SubscribeWith("", &http.Client{}, request)))
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /rates/{currency}", showRate)
	harness.Serve(routes)
}

var dropNext atomic.Bool

var script = harness.Script{
	Usual:   func(int) { harness.Send("GET", "/rates/nok", "") },
	Trigger: func() { dropNext.Store(true) },
	Peer: outside.HTTP(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for tick := 0; r.Context().Err() == nil && !dropNext.Swap(false); tick++ {
			fmt.Fprintf(w, "retry: 100\ndata: 1.%02d\n\n", tick%100)
			w.(http.Flusher).Flush()
			time.Sleep(400 * time.Millisecond)
		}
	}),
	Symptom: harness.Hang,
}
