// A gateway that asks service discovery for the current backends on each request.
package main

import (
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"github.com/go-kit/kit/log"
	"github.com/go-kit/kit/sd"
	"github.com/go-kit/kit/sd/dnssrv"
)

func askRegistry(_, _, name string) (string, []*net.SRV, error) {
	conn, err := net.Dial("tcp", harness.PeerAddress())
	if err != nil {
		return "", nil, err
	}
	defer conn.Close()
	backend := &net.SRV{Target: name}
	_, err = fmt.Fscan(conn, &backend.Port)
	return name, []*net.SRV{backend}, err
}

type gateway struct{ backends sd.Instancer }

func (g gateway) forward(w http.ResponseWriter, _ *http.Request) {
	events := make(chan sd.Event, 1)
	g.backends.Register(events)
	defer g.backends.Deregister(events)
	current := <-events
	time.Sleep(350 * time.Millisecond) // The backend's work.
	fmt.Fprint(w, current.Instances)
}

func main() {
	harness.Drive(script)
	refresh := time.NewTicker(100 * time.Millisecond)
	g := gateway{dnssrv.NewInstancerDetailed("reports", refresh, askRegistry, log.NewNopLogger())}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /reports", g.forward)
	harness.Serve(routes)
}

var restarts atomic.Int64

var script = harness.Script{
	Usual: func(int) { harness.Send("GET", "/reports", "") },
	Peer: func(conn net.Conn) {
		defer conn.Close()
		if harness.Triggered() {
			restarts.Add(1)
		}
		fmt.Fprintln(conn, 8000+restarts.Load())
	},
	Symptom: harness.Hang,
}
