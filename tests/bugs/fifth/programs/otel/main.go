// A traced service whose outgoing requests are all traced too, those that carry spans among them.
package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/sdk/trace"
)

type tracedTransport struct{}

func (tracedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	_, span := otel.Tracer("client").Start(r.Context(), r.URL.Path)
	defer span.End()
	return http.DefaultTransport.RoundTrip(r)
}

type exporter struct{ client http.Client }

func (e *exporter) ExportSpans(_ context.Context, spans []trace.ReadOnlySpan) error {
	var names strings.Builder
	for _, span := range spans {
		fmt.Fprintln(&names, span.Name())
	}
	response, err := e.client.Post("http://"+harness.PeerAddress()+"/spans", "text/plain", strings.NewReader(names.String()))
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func (*exporter) Shutdown(context.Context) error { return nil }

func main() {
	harness.Drive(script)
	spans := &exporter{http.Client{Transport: tracedTransport{}}}
	provider := trace.NewTracerProvider(trace.WithBatcher(spans, trace.WithBatchTimeout(time.Second)))
	defer provider.Shutdown(context.Background())
	otel.SetTracerProvider(provider)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /seats/{row}", func(w http.ResponseWriter, r *http.Request) {
		_, span := otel.Tracer("server").Start(r.Context(), "seats")
		defer span.End()
		fmt.Fprint(w, "row ", r.PathValue("row"), " is free")
	})
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("GET", "/seats/12", "") },
	Trigger: harness.Terminate,
	Peer:    outside.RawHTTP(collector),
	Symptom: harness.Hang,
}

func collector(conn net.Conn, _ *http.Request) {
	fmt.Fprint(conn, "HTTP/1.1 204 No Content\r\n\r\n")
}
