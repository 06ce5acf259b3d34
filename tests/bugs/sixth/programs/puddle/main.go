// A gateway that replaces its pool of connections on each reload, and reports totals over all its pools.
package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"example.net/services/harness"
	"github.com/jackc/puddle"
)

type gateway struct {
	mu    sync.Mutex
	pools []*puddle.Pool // The last is in use.
}

func connect(context.Context) (any, error) {
	conn, err := net.Dial("tcp", harness.PeerAddress())
	if err != nil {
		return nil, err
	}
	_, err = conn.Read(make([]byte, 1))
	return conn, err
}

func (g *gateway) reload() {
	fresh := puddle.NewPool(connect, func(conn any) { conn.(net.Conn).Close() }, 4)
	go fresh.CreateResource(context.Background())
	g.mu.Lock()
	old := g.pools
	g.pools = append(g.pools, fresh)
	g.mu.Unlock()
	if len(old) > 0 {
		old[len(old)-1].Close()
	}
}

func (g *gateway) allPools() []*puddle.Pool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.pools
}

func (g *gateway) forward(w http.ResponseWriter, r *http.Request) {
	pools := g.allPools()
	backend, err := pools[len(pools)-1].Acquire(r.Context())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer backend.Release()
	io.Copy(backend.Value().(net.Conn), r.Body)
}

func (g *gateway) metrics(w http.ResponseWriter, _ *http.Request) {
	var forwarded int64
	for _, pool := range g.allPools() {
		forwarded += pool.Stat().AcquireCount()
	}
	fmt.Fprintln(w, "forwarded_total", forwarded)
}

func main() {
	harness.Drive(script)
	var g gateway
	g.reload()
	routes := http.NewServeMux()
	routes.HandleFunc("POST /reload", func(http.ResponseWriter, *http.Request) { g.reload() })
	routes.HandleFunc("POST /messages", g.forward)
	routes.HandleFunc("GET /metrics", g.metrics)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("POST", "/messages", "hello\n")
		if turn%4 == 0 {
			go harness.Send("GET", "/metrics", "")
		}
		if turn%12 == 11 {
			harness.Send("POST", "/reload", "")
		}
	},
	Trigger: func() {
		for range 4 {
			harness.Send("POST", "/reload", "")
			time.Sleep(50 * time.Millisecond)
		}
	},
	Peer: func(conn net.Conn) {
		defer conn.Close()
		time.Sleep(200 * time.Millisecond)
		fmt.Fprint(conn, "+")
		io.Copy(io.Discard, conn)
	},
	Symptom: harness.Hang,
}
