// A service that asks a carrier for shipping rates, and falls back to a flat rate if the carrier is slow.
package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/slok/goresilience"
	"github.com/slok/goresilience/timeout"
)

// As a variable it is not inlined, so the names in the dumps do not depend on the compiler.
var withTimeout = timeout.NewMiddleware

type shipping struct{ guard goresilience.Runner }

func askCarrier(ctx context.Context, rates chan<- string) error {
	request := harness.Must(http.NewRequestWithContext(ctx, "GET", "http://"+harness.PeerAddress(), nil))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	rate, err := io.ReadAll(response.Body)
	rates <- string(rate)
	return err
}

func (s shipping) quote(w http.ResponseWriter, r *http.Request) {
	rates := make(chan string, 1)
	if s.guard.Run(r.Context(), func(ctx context.Context) error { return askCarrier(ctx, rates) }) != nil {
		fmt.Fprint(w, "9.00")
		return
	}
	fmt.Fprint(w, <-rates)
}

func main() {
	harness.Drive(script)
	s := shipping{goresilience.RunnerChain(withTimeout(timeout.Config{Timeout: 300 * time.Millisecond}))}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /quote", s.quote)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("GET", "/quote", "") },
	Peer: outside.HTTP(func(w http.ResponseWriter, _ *http.Request) {
		if harness.Triggered() {
			time.Sleep(time.Second)
		}
		fmt.Fprint(w, "6.40")
	}),
	Symptom: harness.Leak,
}
