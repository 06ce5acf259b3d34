// A service that announces arrivals to an audit file, and to clients that wait for the next one.
package main

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/docker/go-events"
)

type audit struct{ *os.File }

func (a audit) Write(event events.Event) error {
	_, err := fmt.Fprintln(a.File, event)
	return err
}

type board struct{ arrivals *events.Broadcaster }

func (b board) announce(_ http.ResponseWriter, r *http.Request) {
	for train := range strings.SplitSeq(r.PathValue("trains"), ",") {
		b.arrivals.Write(train)
	}
}

func (b board) next(w http.ResponseWriter, r *http.Request) {
	inbox := events.NewChannel(0)
	queue := events.NewQueue(inbox)
	defer queue.Close()
	b.arrivals.Add(queue)
	defer b.arrivals.Remove(queue)
	select {
	case train := <-inbox.C:
		time.Sleep(10 * time.Millisecond) // Looking up its platform.
		fmt.Fprint(w, train)
	case <-r.Context().Done():
	}
}

func main() {
	harness.Drive(script)
	b := board{events.NewBroadcaster(events.NewQueue(audit{harness.Must(os.Create("arrivals.log"))}))}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /arrivals/{trains}", b.announce)
	routes.HandleFunc("GET /arrivals/next", b.next)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		trains := "express"
		if harness.Triggered() && turn%4 == 0 {
			trains = "express,local"
		}
		time.AfterFunc(100*time.Millisecond, func() { harness.Send("POST", "/arrivals/"+trains, "") })
		harness.Send("GET", "/arrivals/next", "")
	},
	Symptom: harness.Hang,
}
