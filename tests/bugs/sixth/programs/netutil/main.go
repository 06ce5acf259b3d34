// A service that takes scans from a limited number of tills. It stops accepting before it disconnects them.
package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"golang.org/x/net/netutil"
)

const mostTills = 6

var scans atomic.Int64

func acceptTills(ctx context.Context, listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go takeScans(ctx, conn)
	}
}

func takeScans(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		scans.Add(1)
	}
}

func stopAccepting(listener net.Listener, stopped <-chan struct{}) {
	listener.Close()
	<-stopped
}

func main() {
	harness.Drive(script)
	ctx, disconnect := context.WithCancel(context.Background())
	defer disconnect()
	listener := netutil.LimitListener(harness.Must(net.Listen("tcp", "127.0.0.1:0")), mostTills)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		acceptTills(ctx, listener)
	}()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /address", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, listener.Addr()) })
	routes.HandleFunc("GET /scans", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, scans.Load()) })
	harness.Serve(routes)
	stopAccepting(listener, stopped)
}

var script = harness.Script{
	Usual: func(turn int) {
		if turn < mostTills/2 {
			go playTill()
		}
		harness.Send("GET", "/scans", "")
	},
	Trigger: func() {
		for range mostTills {
			go playTill()
		}
		time.Sleep(time.Second)
		harness.Terminate()
	},
	Symptom: harness.Hang,
}

func playTill() {
	conn := harness.Must(net.Dial("tcp", tillAddress()))
	for range time.Tick(time.Second) {
		fmt.Fprintln(conn, "5012345678900")
	}
}

var tillAddress = sync.OnceValue(func() string {
	response := harness.Must(http.Get("http://" + harness.API() + "/address"))
	defer response.Body.Close()
	return string(harness.Must(io.ReadAll(response.Body)))
})
