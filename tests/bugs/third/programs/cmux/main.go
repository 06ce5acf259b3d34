// A gateway that serves HTTP and a line protocol on one port, and reopens that port when it is reloaded.
package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"

	"example.net/services/harness"
	"github.com/soheilhy/cmux"
)

type gateway struct {
	mu      sync.Mutex
	port    net.Listener
	stopped chan struct{}
}

func (g *gateway) open() {
	g.port = harness.Must(net.Listen("tcp", "127.0.0.1:0"))
	g.stopped = make(chan struct{})
	mux := cmux.New(g.port)
	go http.Serve(mux.Match(cmux.HTTP1Fast()), http.NotFoundHandler())
	go serveLines(mux.Match(cmux.Any()))
	go func() {
		defer close(g.stopped)
		mux.Serve()
	}()
}

func serveLines(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			io.Copy(conn, conn)
		}()
	}
}

func (g *gateway) reload(http.ResponseWriter, *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.port.Close()
	<-g.stopped
	g.open()
}

func (g *gateway) address(w http.ResponseWriter, _ *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	fmt.Fprint(w, g.port.Addr())
}

func main() {
	harness.Drive(script)
	g := &gateway{}
	g.open()
	routes := http.NewServeMux()
	routes.HandleFunc("POST /reload", g.reload)
	routes.HandleFunc("GET /address", g.address)
	harness.Serve(routes)
}

var held []net.Conn // A connection that nothing refers to would be closed.

var script = harness.Script{
	Usual: func(turn int) {
		switch turn {
		case 0:
			harness.Send("POST", "/reload", "")
		case 1, 2:
			io.WriteString(connect(), "HELLO from a meter\n")
		case 3:
			connect() // This one never speaks.
		}
	},
	Trigger: func() { harness.Send("POST", "/reload", "") },
	Symptom: harness.Hang,
}

func connect() net.Conn {
	response := harness.Must(http.Get("http://" + harness.API() + "/address"))
	defer response.Body.Close()
	conn := harness.Must(net.Dial("tcp", string(harness.Must(io.ReadAll(response.Body)))))
	held = append(held, conn)
	return conn
}
