// A service whose API, price feed and price updater run and stop as one group.
package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"github.com/oklog/run"
)

var price atomic.Int64

func streamPrices(w http.ResponseWriter, r *http.Request) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			fmt.Fprintln(w, price.Load())
			http.NewResponseController(w).Flush()
		case <-r.Context().Done():
			return
		}
	}
}

func updatePrices(ctx context.Context) error {
	for {
		select {
		case <-time.After(500 * time.Millisecond):
			price.Add(1)
		case <-ctx.Done():
			return nil
		}
	}
}

func main() {
	harness.Drive(script)
	listener := harness.Must(net.Listen("tcp", "127.0.0.1:0"))
	feed := &http.Server{Handler: http.HandlerFunc(streamPrices)}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /feed", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, listener.Addr()) })
	routes.HandleFunc("GET /price", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, price.Load()) })
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()

	var group run.Group
	group.Add(func() error { harness.Serve(routes); return nil }, func(error) {})
	group.Add(func() error { return feed.Serve(listener) }, func(error) { feed.Shutdown(context.Background()) })
	group.Add(func() error { return updatePrices(ctx) }, func(error) { cancel() })
	harness.Check(group.Run())
}

var script = harness.Script{
	Usual: func(turn int) {
		if turn < 2 {
			go followFeed()
		}
		harness.Send("GET", "/price", "")
	},
	Trigger: harness.Terminate,
	Symptom: harness.Hang,
}

func followFeed() {
	address := harness.Must(io.ReadAll(harness.Must(http.Get("http://" + harness.API() + "/feed")).Body))
	io.Copy(io.Discard, harness.Must(http.Get("http://"+string(address))).Body)
}
