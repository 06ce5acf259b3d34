// A service that supervises a poller for each feed, and starts afresh when it is reloaded.
package main

import (
	"log"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"github.com/thejerf/suture"
)

type poller struct {
	feed string
	quit chan struct{}
}

func newPoller(feed string) *poller { return &poller{feed, make(chan struct{})} }

func (p *poller) Serve() {
	for {
		select {
		case <-time.After(time.Second):
			log.Print("polled ", p.feed)
		case <-p.quit:
			return
		}
	}
}

func (p *poller) Stop() {
	time.Sleep(600 * time.Millisecond) // Saves its place in the feed.
	close(p.quit)
}

var supervisor atomic.Pointer[suture.Supervisor]

func startPollers() {
	next := suture.NewSimple("feeds")
	next.Add(newPoller("news"))
	next.Add(newPoller("weather"))
	next.ServeBackground()
	supervisor.Store(next)
}

func reload(http.ResponseWriter, *http.Request) {
	supervisor.Load().Stop()
	startPollers()
}

func preview(_ http.ResponseWriter, r *http.Request) {
	current := supervisor.Load()
	token := current.Add(newPoller(r.PathValue("feed")))
	time.AfterFunc(200*time.Millisecond, func() { current.Remove(token) })
}

func main() {
	harness.Drive(script)
	startPollers()
	routes := http.NewServeMux()
	routes.HandleFunc("POST /previews/{feed}", preview)
	routes.HandleFunc("POST /reload", reload)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { go harness.Send("POST", "/previews/sport", "") },
	Trigger: func() { harness.Send("POST", "/reload", "") },
	Symptom: harness.Hang,
	Swing:   10,
}
