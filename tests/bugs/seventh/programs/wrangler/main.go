// A console that polls the health of each cluster for as long as the cluster is registered.
package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"example.net/services/harness"
	"github.com/rancher/wrangler/pkg/ticker"
)

const lasting = 10

type console struct{ cancels, states sync.Map }

func (c *console) poll(ctx context.Context, cluster string) {
	for range ticker.Context(ctx, time.Second) {
		conn := harness.Must(net.Dial("tcp", harness.PeerAddress()))
		var state string
		fmt.Fscan(conn, &state)
		conn.Close()
		c.states.Store(cluster, state)
	}
}

func (c *console) register(_ http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(context.Background())
	c.cancels.Store(r.PathValue("name"), cancel)
	go c.poll(ctx, r.PathValue("name"))
}

func (c *console) remove(_ http.ResponseWriter, r *http.Request) {
	if cancel, found := c.cancels.LoadAndDelete(r.PathValue("name")); found {
		cancel.(context.CancelFunc)()
	}
	c.states.Delete(r.PathValue("name"))
}

func main() {
	harness.Drive(script)
	c := &console{}
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /clusters/{name}", c.register)
	routes.HandleFunc("DELETE /clusters/{name}", c.remove)
	routes.HandleFunc("GET /clusters/{name}", func(w http.ResponseWriter, r *http.Request) {
		state, _ := c.states.Load(r.PathValue("name"))
		fmt.Fprint(w, state)
	})
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		if turn == 0 {
			for region := range lasting {
				harness.Send("PUT", fmt.Sprint("/clusters/region", region), "")
				time.Sleep(70 * time.Millisecond)
			}
		}
		harness.Send("GET", fmt.Sprint("/clusters/region", turn%lasting), "")
		if harness.Triggered() {
			harness.Send("PUT", fmt.Sprint("/clusters/preview", turn), "")
			harness.Send("DELETE", fmt.Sprint("/clusters/preview", turn-1), "")
		}
	},
	Peer: func(conn net.Conn) {
		defer conn.Close()
		time.Sleep(100 * time.Millisecond)
		fmt.Fprintln(conn, "ready")
	},
	Symptom: harness.Leak,
}
