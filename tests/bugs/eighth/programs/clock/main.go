// A simulator of a taxi fleet, whose clock runs sixty times as fast as the real one.
package main

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"github.com/benbjohnson/clock"
)

type city struct {
	clock           *clock.Mock
	rides, refunded atomic.Int64
}

func (c *city) advance() {
	for range time.Tick(100 * time.Millisecond) {
		c.clock.Add(6 * time.Second)
	}
}

func (c *city) book(w http.ResponseWriter, r *http.Request) {
	arrived := func() { c.rides.Add(1) }
	if r.FormValue("guaranteed") != "" {
		refund := c.clock.AfterFunc(10*time.Minute, func() { c.refunded.Add(1) })
		arrived = func() { c.arriveInTime(refund) }
	}
	c.clock.AfterFunc(time.Minute, arrived)
	fmt.Fprint(w, c.clock.Now().Add(time.Minute))
}

func (c *city) arriveInTime(refund *clock.Timer) {
	refund.Stop()
	c.rides.Add(1)
}

func (c *city) report(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprintln(w, c.clock.Now(), c.rides.Load(), c.refunded.Load())
}

func main() {
	harness.Drive(script)
	c := &city{clock: clock.NewMock()}
	go c.advance()
	routes := http.NewServeMux()
	routes.HandleFunc("POST /rides", c.book)
	routes.HandleFunc("GET /report", c.report)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		go harness.Send("POST", "/rides", "")
		if turn%4 == 0 {
			go harness.Send("GET", "/report", "")
		}
	},
	Trigger: func() { harness.Send("POST", "/rides?guaranteed=yes", "") },
	Symptom: harness.Hang,
}
