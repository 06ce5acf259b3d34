// A service that reads feature switches from ZooKeeper, and renews its session on a reload.
package main

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"github.com/samuel/go-zookeeper/zk"
)

func connect() *zk.Conn {
	conn, _, err := zk.Connect([]string{harness.PeerAddress()}, 10*time.Second)
	harness.Check(err)
	return conn
}

type switches struct{ conn *zk.Conn }

func (s switches) show(w http.ResponseWriter, r *http.Request) {
	on, _, err := s.conn.Exists("/switches/" + r.PathValue("name"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	fmt.Fprint(w, on)
}

func main() {
	harness.Drive(script)
	var session atomic.Pointer[zk.Conn]
	session.Store(connect())
	routes := http.NewServeMux()
	routes.HandleFunc("GET /switches/{name}", switches{session.Load()}.show)
	routes.HandleFunc("POST /reload", func(http.ResponseWriter, *http.Request) { session.Swap(connect()).Close() })
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("GET", "/switches/checkout", "") },
	Trigger: func() { harness.Send("POST", "/reload", "") },
	Peer:    ensemble,
	Symptom: harness.Hang,
}

// ensemble grants a session, and then finds no node that it is asked about.
func ensemble(conn net.Conn) {
	defer conn.Close()
	const exists, closeSession, noNode = 3, -11, -101
	send := func(fields any) {
		binary.Write(conn, binary.BigEndian, int32(binary.Size(fields)))
		binary.Write(conn, binary.BigEndian, fields)
	}
	for first := true; ; first = false {
		var request struct{ Size, ID, Operation int32 }
		if binary.Read(conn, binary.BigEndian, &request) != nil {
			return
		}
		io.CopyN(io.Discard, conn, int64(request.Size-8))
		switch {
		case first:
			send([]int32{0, 10_000, 0, 1, 0}) // Version, timeout, the session's two halves and an empty password.
		case request.Operation == exists:
			send([]int32{request.ID, 0, 0, noNode})
		default:
			send([]int32{request.ID, 0, 0, 0})
		}
		if request.Operation == closeSession {
			return
		}
	}
}
