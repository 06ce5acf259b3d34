// A service that belongs to a gossip cluster, and divides shards among the members whenever they change.
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/hashicorp/memberlist"
)

const (
	shards = 360
	settle = 50 * time.Millisecond
)

type cluster struct {
	list    *memberlist.Memberlist
	changes chan memberlist.NodeEvent
}

func (c cluster) rebalance() {
	for change := range c.changes {
		time.Sleep(settle)
		log.Printf("after %s, each member has %d shards", change.Node.Name, shards/c.list.NumMembers())
	}
}

func (c cluster) members(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, c.list.Members()) }

func (c cluster) address(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprint(w, c.list.LocalNode().Address())
}

func newMember(name string, events memberlist.EventDelegate) *memberlist.Memberlist {
	config := memberlist.DefaultLocalConfig()
	config.Name, config.Events, config.LogOutput = name, events, io.Discard
	config.BindAddr, config.BindPort = "127.0.0.1", 0
	return harness.Must(memberlist.Create(config))
}

func main() {
	harness.Drive(script)
	c := cluster{changes: make(chan memberlist.NodeEvent, 8)}
	c.list = newMember("home", &memberlist.ChannelEventDelegate{Ch: c.changes})
	go c.rebalance()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /members", c.members)
	routes.HandleFunc("GET /address", c.address)
	harness.Serve(routes)
}

// addRack starts a cluster of its own, and then joins it to the service's.
func addRack(rack string, size int) {
	first := newMember(rack, nil)
	for i := 1; i < size; i++ {
		harness.Must(newMember(fmt.Sprint(rack, i), nil).Join([]string{first.LocalNode().Address()}))
	}
	harness.Must(first.Join([]string{outside.Get("/address")}))
}

var script = harness.Script{
	Usual: func(turn int) {
		if turn == 0 {
			addRack("east", 3)
		}
		harness.Send("GET", "/members", "")
	},
	Trigger: func() { addRack("west", 16) },
	Symptom: harness.Hang,
}
