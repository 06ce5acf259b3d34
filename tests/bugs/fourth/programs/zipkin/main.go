// A traced service that reports its spans to a collector in batches.
package main

import (
	"fmt"
	"net"
	"net/http"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/openzipkin/zipkin-go"
	zipkinhttp "github.com/openzipkin/zipkin-go/reporter/http"
)

func main() {
	harness.Drive(script)
	reporter := zipkinhttp.NewReporter("http://"+harness.PeerAddress()+"/api/v2/spans", zipkinhttp.BatchSize(5))
	defer reporter.Close()
	tracer := harness.Must(zipkin.NewTracer(reporter))
	routes := http.NewServeMux()
	routes.HandleFunc("GET /baskets/{id}", func(w http.ResponseWriter, r *http.Request) {
		defer tracer.StartSpan("basket").Finish()
		fmt.Fprint(w, r.PathValue("id"), " is empty")
	})
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(turn int) { harness.Send("GET", fmt.Sprint("/baskets/", turn), "") },
	Peer:    outside.RawHTTP(collector),
	Symptom: harness.Leak,
}

func collector(conn net.Conn, _ *http.Request) {
	if !harness.Triggered() {
		fmt.Fprint(conn, "HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n")
	}
}
