// A service that reports finished builds as telemetry. A customer with a key of its own gets a client for the report.
package main

import (
	"fmt"
	"io"
	"net/http"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/microsoft/ApplicationInsights-Go/appinsights"
)

type reporter struct{ shared appinsights.TelemetryClient }

func newClient(key string) appinsights.TelemetryClient {
	config := appinsights.NewTelemetryConfiguration(key)
	config.EndpointUrl = "http://" + harness.PeerAddress() + "/track"
	config.MaxBatchInterval = time.Second
	return appinsights.NewTelemetryClientFromConfig(config)
}

func (p reporter) buildFinished(_ http.ResponseWriter, r *http.Request) {
	p.shared.TrackEvent("build finished")
	if key := r.FormValue("key"); key != "" {
		own := newClient(key)
		own.TrackEvent("build finished")
		<-own.Channel().Close()
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /builds", reporter{newClient("shared")}.buildFinished)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("POST", "/builds", "")
		if harness.Triggered() && turn%2 == 0 {
			harness.Send("POST", "/builds?key=customer", "")
		}
	},
	Peer: outside.HTTP(func(w http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, `{"itemsReceived": 1, "itemsAccepted": 1}`)
	}),
	Symptom: harness.Leak,
}
