// A router that places keys on a changing set of storage nodes.
package main

import (
	"fmt"
	"hash/crc64"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/buraksezer/consistent"
)

type node string

func (n node) String() string { return string(n) }

type hasher struct{ table *crc64.Table }

func (h hasher) Sum64(data []byte) uint64 { return crc64.Checksum(data, h.table) }

var ring = consistent.New([]consistent.Member{node("a"), node("b"), node("c")},
	consistent.Config{Hasher: hasher{crc64.MakeTable(crc64.ECMA)}, PartitionCount: 71, ReplicationFactor: 20, Load: 1.5})

func locate(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, ring.LocateKey([]byte(r.PathValue("key"))))
}

func countReplicas(w http.ResponseWriter, _ *http.Request) {
	replicas := map[consistent.Member]int{}
	for key := range 20_000 {
		for _, holder := range harness.Must(ring.GetClosestN(fmt.Append(nil, key), 2)) {
			replicas[holder]++
		}
	}
	fmt.Fprint(w, replicas)
}

func changeNode(_ http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodDelete {
		ring.Remove(r.PathValue("name"))
	} else {
		ring.Add(node(r.PathValue("name")))
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /keys/{key}", locate)
	routes.HandleFunc("GET /replicas", countReplicas)
	routes.HandleFunc("PUT /nodes/{name}", changeNode)
	routes.HandleFunc("DELETE /nodes/{name}", changeNode)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("GET", fmt.Sprint("/keys/", turn), "")
		if turn%8 == 0 {
			harness.Send("GET", "/replicas", "")
		}
	},
	// The window is narrow, so a node flaps during counts until a request goes unanswered.
	Trigger: func() {
		for answered := true; answered; {
			start := time.Now()
			go harness.Send("GET", "/replicas", "")
			for turn := 0; time.Since(start) < 50*time.Millisecond; turn++ {
				harness.Send([]string{"PUT", "DELETE"}[turn%2], "/nodes/d", "")
			}
			answered = time.Since(start) < time.Second
		}
	},
	Symptom: harness.Hang,
}
