// A service that copies each snapshot to a replica, and means to wait only briefly for it.
package main

import (
	"fmt"
	"net"
	"net/http"
	"net/rpc"
	"time"

	"example.net/services/harness"
)

type store struct {
	replica  *rpc.Client
	snapshot []byte
}

func (s *store) replicate(w http.ResponseWriter, _ *http.Request) {
	call := s.replica.Go("Replica.Save", s.snapshot, new(int), nil)
	select {
	case <-call.Done:
		fmt.Fprint(w, call.Error == nil)
	case <-time.After(300 * time.Millisecond):
		fmt.Fprint(w, "the replica is behind")
	}
}

func main() {
	harness.Drive(script)
	s := &store{harness.Must(rpc.Dial("tcp", harness.PeerAddress())), make([]byte, 1<<20)}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /snapshots", s.replicate)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("POST", "/snapshots", "") },
	Peer: func(conn net.Conn) {
		conn.(*net.TCPConn).SetReadBuffer(1 << 18)
		server := rpc.NewServer()
		harness.Check(server.Register(Replica{}))
		server.ServeConn(partitioned{conn})
	},
	Symptom: harness.Hang,
}

type Replica struct{}

func (Replica) Save(snapshot []byte, saved *int) error {
	*saved = len(snapshot)
	return nil
}

type partitioned struct{ net.Conn }

func (p partitioned) Read(buffer []byte) (int, error) {
	for harness.Triggered() {
		time.Sleep(time.Second)
	}
	return p.Conn.Read(buffer)
}
