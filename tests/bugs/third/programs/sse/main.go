// A build dashboard that follows a build's events for a moment, and answers with the latest.
package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"github.com/r3labs/sse/v2"
)

func status(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 300*time.Millisecond)
	defer cancel()
	var latest atomic.Value
	go func() {
		defer cancel()
		events := sse.NewClient("http://" + harness.PeerAddress())
		events.SubscribeWithContext(ctx, r.PathValue("build"), func(event *sse.Event) { latest.Store(string(event.Data)) })
	}()
	<-ctx.Done()
	fmt.Fprintln(w, latest.Load())
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /builds/{build}", status)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		build := "finished"
		if harness.Triggered() && turn%2 == 0 {
			build = "running"
		}
		harness.Send("GET", "/builds/"+build, "")
	},
	Peer: func(conn net.Conn) {
		defer conn.Close()
		request, err := http.ReadRequest(bufio.NewReader(conn))
		if err != nil {
			return
		}
		io.WriteString(conn, "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n")
		io.WriteString(conn, "data: compiling\n\n")
		if request.FormValue("stream") == "running" {
			time.Sleep(2 * time.Second)
		}
		io.WriteString(conn, "data: done\n\n")
	},
	Symptom: harness.Leak,
}
