// A service that simulates a shift of three kilns on a fake clock, to count their firings.
package main

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"github.com/jonboulle/clockwork"
)

const kilns, hours = 3, 8

func fire(clock clockwork.Clock, firings *atomic.Int64) {
	for range hours {
		firings.Add(1)
		clock.Sleep(time.Hour)
	}
}

func simulate(w http.ResponseWriter, r *http.Request) {
	clock := clockwork.NewFakeClock()
	var inspection <-chan time.Time
	if after, err := time.ParseDuration(r.FormValue("inspect")); err == nil {
		inspection = clock.After(after)
	}
	var firings atomic.Int64
	for range kilns {
		go fire(clock, &firings)
	}
	for hour := range hours {
		time.Sleep(15 * time.Millisecond) // Looking up the hour's tariff.
		clock.BlockUntil(kilns)
		clock.Advance(time.Hour)
		select {
		case <-inspection:
			fmt.Fprintln(w, "inspected in hour", hour)
		default:
		}
	}
	fmt.Fprintln(w, firings.Load())
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /shift", simulate)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { go harness.Send("GET", "/shift", "") },
	Trigger: func() { harness.Send("GET", "/shift?inspect=6h", "") },
	Symptom: harness.Hang,
}
