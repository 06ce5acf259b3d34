// A counter of page views, which takes its beacons on a port of their own.
package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"github.com/valyala/fasthttp"
)

var views atomic.Int64

func count(*fasthttp.RequestCtx) { views.Add(1) }

func main() {
	harness.Drive(script)
	port := harness.Must(net.Listen("tcp", "127.0.0.1:0"))
	beacons := &fasthttp.Server{Handler: count}
	go beacons.Serve(port)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /address", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, port.Addr()) })
	harness.Serve(routes)
	harness.Check(beacons.Shutdown())
}

var (
	browser       = http.Client{Transport: &http.Transport{}} // It keeps idle connections for good.
	beaconAddress string
)

var script = harness.Script{
	Usual: func(turn int) {
		if turn == 0 {
			beaconAddress = browse(harness.API() + "/address")
		}
		if !harness.Triggered() {
			browse(beaconAddress)
		}
	},
	Trigger: func() {
		time.Sleep(time.Second) // The last beacon is answered first.
		harness.Terminate()
	},
	Symptom: harness.Hang,
}

func browse(address string) string {
	response := harness.Must(browser.Get("http://" + address))
	defer response.Body.Close()
	return string(harness.Must(io.ReadAll(response.Body)))
}
