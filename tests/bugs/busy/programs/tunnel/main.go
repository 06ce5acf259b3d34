// The agent of a tunnel, which joins multiplexed streams to a private backend.
package main

import (
	"expvar"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/yamux"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

var forwarded = expvar.NewInt("bytes")

func splice(stream net.Conn) {
	defer stream.Close()
	backend, err := net.Dial("tcp", harness.PeerAddress())
	if err != nil {
		log.Println("error:", err)
		return
	}
	defer backend.Close()
	done := make(chan struct{}, 2)
	pump := func(dst, src net.Conn) {
		n, _ := io.Copy(dst, src)
		forwarded.Add(n)
		done <- struct{}{}
	}
	go pump(backend, stream)
	go pump(stream, backend)
	<-done
}

func serveSession(conn net.Conn) {
	session := harness.Must(yamux.Server(conn, nil))
	defer session.Close()
	for {
		stream, err := session.Accept()
		if err != nil {
			return
		}
		go splice(stream)
	}
}

func main() {
	harness.Drive(script)
	ln := harness.Must(net.Listen("tcp", "127.0.0.1:0"))
	go func() {
		for {
			go serveSession(harness.Must(ln.Accept()))
		}
	}()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /address", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, ln.Addr()) })
	harness.Serve(routes)
}

var edge = sync.OnceValue(func() *yamux.Session { return harness.Must(yamux.Client(load.Dial(), nil)) })

var script = harness.Script{
	Usual: load.Clients(24, 200*time.Millisecond, func(id int) error {
		stream, err := edge().Open()
		if err != nil {
			return err
		}
		defer stream.Close()
		for range []int{3, 15, 1000}[id%3] {
			var answer string
			stream.SetDeadline(time.Now().Add(5 * time.Second))
			fmt.Fprintln(stream, "uptime")
			if _, err := fmt.Fscanln(stream, &answer); err != nil || answer != "UPTIME" {
				return fmt.Errorf("got %q: %v", answer, err)
			}
			load.About(500 * time.Millisecond)
		}
		return nil
	}),
	Peer:  load.Lines(30*time.Millisecond, strings.ToUpper),
	Swing: 15,
}
