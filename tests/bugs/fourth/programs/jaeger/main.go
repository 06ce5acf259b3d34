// A traced service that asks an agent how much to sample, and closes its tracer on the way out.
package main

import (
	"fmt"
	"net"
	"net/http"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/uber/jaeger-client-go"
)

func main() {
	harness.Drive(script)
	sampler := jaeger.NewRemotelyControlledSampler("stock",
		jaeger.SamplerOptions.SamplingServerURL("http://"+harness.PeerAddress()+"/sampling"),
		jaeger.SamplerOptions.SamplingRefreshInterval(500*time.Millisecond))
	tracer, closer := jaeger.NewTracer("stock", sampler, jaeger.NewNullReporter())
	defer closer.Close()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /stock/{item}", func(w http.ResponseWriter, r *http.Request) {
		defer tracer.StartSpan("count").Finish()
		fmt.Fprint(w, len(r.PathValue("item")))
	})
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("GET", "/stock/bolts", "") },
	Trigger: func() {
		time.Sleep(2 * time.Second)
		harness.Terminate()
	},
	Peer:    outside.RawHTTP(agent),
	Symptom: harness.Hang,
}

func agent(conn net.Conn, _ *http.Request) {
	const strategy = `{"probabilisticSampling": {"samplingRate": 0.5}}`
	if !harness.Triggered() {
		fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(strategy), strategy)
	}
}
