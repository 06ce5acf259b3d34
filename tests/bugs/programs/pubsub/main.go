// A notification service for long-polling clients.
package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/cskr/pubsub"
)

type notifier struct{ bus *pubsub.PubSub }

func (n notifier) next(w http.ResponseWriter, _ *http.Request) {
	events := n.bus.Sub("news")
	defer n.bus.Unsub(events)
	select {
	case event := <-events:
		fmt.Fprint(w, event)
	case <-time.After(time.Second):
	}
}

func (n notifier) publish(_ http.ResponseWriter, r *http.Request) {
	for _, event := range strings.Fields(string(harness.Must(io.ReadAll(r.Body)))) {
		n.bus.Pub(event, "news")
	}
}

func main() {
	harness.Drive(script)
	n := notifier{pubsub.New(2)}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /next", n.next)
	routes.HandleFunc("POST /events", n.publish)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) {
		go harness.Send("GET", "/next", "")
		time.Sleep(200 * time.Millisecond)
		events := 1
		if harness.Triggered() {
			events = 20
		}
		harness.Send("POST", "/events", strings.Repeat("update ", events))
	},
	Symptom: harness.Hang,
}
