// An importer that logs its totals, and on request the progress of a single import.
package main

import (
	"bufio"
	"log"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/rcrowley/go-metrics"
)

func importRows(_ http.ResponseWriter, r *http.Request) {
	progress := metrics.NewRegistry()
	defer progress.UnregisterAll()
	if r.URL.Query().Has("verbose") {
		go metrics.Log(progress, 2*time.Second, log.Default())
	}
	rows := metrics.NewRegisteredCounter("rows", progress)
	for lines := bufio.NewScanner(r.Body); lines.Scan(); {
		rows.Inc(1)
	}
	metrics.GetOrRegisterMeter("rows", metrics.DefaultRegistry).Mark(rows.Count())
}

func main() {
	harness.Drive(script)
	go metrics.Log(metrics.DefaultRegistry, 10*time.Second, log.Default())
	routes := http.NewServeMux()
	routes.HandleFunc("POST /imports", importRows)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		path := "/imports"
		if harness.Triggered() && turn%2 == 0 {
			path += "?verbose"
		}
		harness.Send("POST", path, "one\ntwo\nthree\n")
	},
	Symptom: harness.Leak,
}
