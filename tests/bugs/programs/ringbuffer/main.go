// A click counter that buffers its input.
package main

import (
	"flag"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/Workiva/go-datastructures/queue"
)

type counter struct {
	clicks *queue.RingBuffer
	pause  time.Duration
}

func (c *counter) click(_ http.ResponseWriter, r *http.Request) {
	harness.Check(c.clicks.Put(r.FormValue("page")))
}

func (c *counter) tally() {
	totals := map[any]int{}
	for {
		for c.pause > 0 && c.clicks.Len() == 0 {
			time.Sleep(c.pause)
		}
		totals[harness.Must(c.clicks.Get())]++
	}
}

func main() {
	harness.Drive(script)
	c := &counter{clicks: queue.NewRingBuffer(1024)}
	flag.DurationVar(&c.pause, "pause", 0, "how long to sleep while there are no clicks")
	flag.Parse()
	go c.tally()
	routes := http.NewServeMux()
	routes.HandleFunc("POST /clicks", c.click)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:    func(int) { harness.Send("POST", "/clicks?page=home", "") },
	TwinArgs: []string{"-pause=50ms"},
	Symptom:  harness.Spin,
}
