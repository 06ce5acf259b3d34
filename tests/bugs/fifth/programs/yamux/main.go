// An agent that keeps a list of devices, and reports it to a server over a multiplexed connection.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"example.net/services/harness"
	"github.com/hashicorp/yamux"
)

type agent struct {
	server  *yamux.Session
	mu      sync.RWMutex
	devices map[string]bool // Whether the server knows of each.
}

func (a *agent) report() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	stream, err := a.server.Open()
	if err != nil {
		return err
	}
	defer stream.Close()
	if err := json.NewEncoder(stream).Encode(a.devices); err != nil {
		return err
	}
	return json.NewDecoder(stream).Decode(&a.devices)
}

func (a *agent) keepReporting() {
	for range time.Tick(time.Second) {
		if err := a.report(); err != nil {
			log.Print(err)
		}
	}
}

func (a *agent) list(w http.ResponseWriter, _ *http.Request) {
	a.mu.RLock()
	defer a.mu.RUnlock()
	fmt.Fprint(w, a.devices)
}

func main() {
	harness.Drive(script)
	conn := harness.Must(net.Dial("tcp", harness.PeerAddress()))
	a := &agent{server: harness.Must(yamux.Client(conn, nil)), devices: map[string]bool{"printer": false}}
	go a.keepReporting()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /devices", a.list)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("GET", "/devices", "") },
	Peer: func(conn net.Conn) {
		session := harness.Must(yamux.Server(conn, nil))
		for {
			stream, err := session.Accept()
			if err != nil {
				return
			}
			if !harness.Triggered() {
				fmt.Fprintln(stream, `{"printer": true}`)
			}
			io.Copy(io.Discard, stream)
			stream.Close()
		}
	},
	Symptom: harness.Hang,
}
