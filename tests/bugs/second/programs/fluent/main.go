// A service that forwards page views to a log collector, and flushes them when it shuts down.
package main

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"example.net/services/harness"
	"github.com/fluent/fluent-logger-golang/fluent"
)

const portVariable = "COLLECTOR_PORT"

func main() {
	if harness.PeerAddress() == "" {
		startCollector()
	}
	harness.Drive(script)
	port := harness.Must(strconv.Atoi(os.Getenv(portVariable)))
	views := harness.Must(fluent.New(fluent.Config{FluentHost: "127.0.0.1", FluentPort: port, Async: true}))
	defer views.Close()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /pages/{page}", func(_ http.ResponseWriter, r *http.Request) {
		if err := views.Post("views", map[string]string{"page": r.PathValue("page")}); err != nil {
			log.Println(err)
		}
	})
	harness.Serve(routes)
}

var collectorUp, stopCollector = context.WithCancel(context.Background())

var script = harness.Script{
	Usual: func(int) { harness.Send("GET", "/pages/home", "") },
	Trigger: func() {
		stopCollector()
		time.Sleep(3 * time.Second)
		harness.Terminate()
	},
	Symptom: harness.Hang,
}

// startCollector stands in for a Peer, which cannot stop listening.
func startCollector() {
	listener := harness.Must(net.Listen("tcp", "127.0.0.1:0"))
	os.Setenv(portVariable, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	context.AfterFunc(collectorUp, func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			context.AfterFunc(collectorUp, func() { conn.Close() })
			go io.Copy(io.Discard, conn)
		}
	}()
}
