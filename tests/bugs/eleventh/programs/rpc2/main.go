// A service that looks up the ports of a switch through its control daemon.
package main

import (
	"fmt"
	"net"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/cenkalti/rpc2"
)

type controller struct{ daemon *rpc2.Client }

func (c controller) port(w http.ResponseWriter, r *http.Request) {
	var state string
	if err := c.daemon.Call("port", r.PathValue("name"), &state); err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	fmt.Fprint(w, state)
}

func main() {
	harness.Drive(script)
	c := controller{rpc2.NewClient(harness.Must(net.Dial("tcp", harness.PeerAddress())))}
	go c.daemon.Run()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /ports/{name}", c.port)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) { go harness.Send("GET", fmt.Sprint("/ports/eth", turn%4), "") },
	Peer: func(conn net.Conn) {
		daemon := rpc2.NewServer()
		daemon.Handle("port", func(_ *rpc2.Client, name string, state *string) error {
			if harness.Triggered() && name == "eth2" {
				select {}
			}
			time.Sleep(80 * time.Millisecond)
			*state = "up"
			return nil
		})
		daemon.ServeConn(conn)
	},
	Symptom: harness.Hang,
}
