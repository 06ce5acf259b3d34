// A service that hands snapshots to a node's agent, and allows each call one second.
package main

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/containerd/ttrpc"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

type node struct{ agent *ttrpc.Client }

func (n node) store(w http.ResponseWriter, r *http.Request) {
	snapshot := wrapperspb.Bytes(harness.Must(io.ReadAll(r.Body)))
	ctx, cancel := context.WithTimeout(r.Context(), time.Second)
	defer cancel()
	if err := n.agent.Call(ctx, "Snapshots", "Store", snapshot, new(emptypb.Empty)); err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
}

func main() {
	harness.Drive(script)
	n := node{ttrpc.NewClient(harness.Must(net.Dial("tcp", harness.PeerAddress())))}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /snapshots", n.store)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		if turn%2 == 0 {
			go harness.Send("POST", "/snapshots", strings.Repeat("x", 1<<20))
		}
	},
	Peer: func(conn net.Conn) {
		defer conn.Close()
		const response = 2
		for header := make([]byte, 10); !harness.Triggered(); {
			if _, err := io.ReadFull(conn, header); err != nil {
				return
			}
			io.CopyN(io.Discard, conn, int64(binary.BigEndian.Uint32(header)))
			clear(header[:4])
			header[8], header[9] = response, 0
			conn.Write(header)
		}
		select {}
	},
	Symptom: harness.Hang,
}
