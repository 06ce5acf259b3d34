// A replicated journal. While this node leads, it audits the journal in rounds.
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"example.net/services/harness"
	"github.com/hashicorp/raft"
)

type journal struct{ node *raft.Raft }

func (j journal) followLeadership(changes <-chan bool) {
	var stop chan struct{}
	var auditing sync.WaitGroup
	for leading := range changes {
		if !leading {
			close(stop)
			auditing.Wait()
			continue
		}
		stop = make(chan struct{})
		auditing.Add(1)
		go func() {
			defer auditing.Done()
			j.audit(stop)
		}()
	}
}

func (j journal) audit(stop <-chan struct{}) {
	for {
		time.Sleep(4 * time.Second) // Checking the entries.
		if err := j.node.Barrier(0).Error(); err != nil {
			log.Print(err)
		}
		select {
		case <-stop:
			return
		default:
		}
	}
}

func (j journal) add(w http.ResponseWriter, r *http.Request) {
	if err := j.node.Apply([]byte(r.PathValue("entry")), 0).Error(); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
}

func newTransport() *raft.NetworkTransport {
	return harness.Must(raft.NewTCPTransport("127.0.0.1:0", nil, 2, time.Second, io.Discard))
}

func findFollower() (address raft.ServerAddress) {
	conn := harness.Must(net.Dial("tcp", harness.PeerAddress()))
	defer conn.Close()
	harness.Must(fmt.Fscan(conn, &address))
	return address
}

func main() {
	harness.Drive(script)
	changes := make(chan bool, 1)
	config := raft.DefaultConfig()
	config.LocalID, config.NotifyCh = "first", changes
	config.HeartbeatTimeout, config.ElectionTimeout = config.LeaderLeaseTimeout, config.LeaderLeaseTimeout
	store, transport := raft.NewInmemStore(), newTransport()
	j := journal{harness.Must(raft.NewRaft(config, &raft.MockFSM{}, store, store, raft.NewInmemSnapshotStore(), transport))}
	go j.followLeadership(changes)
	members := []raft.Server{{ID: "first", Address: transport.LocalAddr()}, {ID: "second", Address: findFollower()}}
	harness.Check(j.node.BootstrapCluster(raft.Configuration{Servers: members}).Error())
	<-j.node.LeaderCh()
	routes := http.NewServeMux()
	routes.HandleFunc("POST /entries/{entry}", j.add)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(turn int) { harness.Send("POST", fmt.Sprint("/entries/", turn), "") },
	Peer:    follower,
	Symptom: harness.Hang,
}

// follower grants every vote. After the trigger it fails to take entries, so no leader lasts.
func follower(conn net.Conn) {
	transport := newTransport()
	fmt.Fprintln(conn, transport.LocalAddr())
	conn.Close()
	for call := range transport.Consumer() {
		switch request := call.Command.(type) {
		case *raft.RequestVoteRequest:
			call.Respond(&raft.RequestVoteResponse{Term: request.Term, Granted: true}, nil)
		case *raft.AppendEntriesRequest:
			if harness.Triggered() {
				call.Respond(&raft.AppendEntriesResponse{}, errors.New("overloaded"))
			} else {
				call.Respond(&raft.AppendEntriesResponse{Term: request.Term, Success: true}, nil)
			}
		}
	}
}
