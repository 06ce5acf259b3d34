// A service that stores meter readings, and copies every change to a standby.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/dgraph-io/badger/v3"
	"github.com/dgraph-io/badger/v3/pb"
)

type store struct{ db *badger.DB }

func (s store) record(_ http.ResponseWriter, r *http.Request) {
	reading := harness.Must(io.ReadAll(r.Body))
	harness.Check(s.db.Update(func(txn *badger.Txn) error { return txn.Set([]byte(r.URL.Path), reading) }))
}

func (s store) replicate() {
	for {
		standby := harness.Must(net.Dial("tcp", harness.PeerAddress()))
		log.Print(s.db.Subscribe(context.Background(), func(changes *badger.KVList) error {
			standby.SetDeadline(time.Now().Add(time.Minute))
			fmt.Fprintln(standby, len(changes.Kv))
			_, err := fmt.Fscanln(standby, new(string))
			return err
		}, []pb.Match{{Prefix: []byte("/meters/")}}))
		standby.Close()
		time.Sleep(time.Second)
	}
}

func main() {
	harness.Drive(script)
	s := store{harness.Must(badger.Open(badger.DefaultOptions("").WithInMemory(true).WithBlockCacheSize(1 << 20)))}
	go s.replicate()
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /meters/{id}", s.record)
	harness.Serve(routes)
}

var standbyFails = make(chan struct{})

var script = harness.Script{
	Usual: func(turn int) { go harness.Send("PUT", fmt.Sprint("/meters/", turn%9), fmt.Sprint(turn)) },
	// A backlog arrives while the standby is frozen. The standby fails once the backlog has stalled.
	Trigger: func() {
		defer close(standbyFails)
		for meter := range 20000 {
			start := time.Now()
			harness.Send("PUT", fmt.Sprint("/meters/", meter), "0")
			if meter > 900 && time.Since(start) >= time.Second {
				return
			}
		}
	},
	Peer: func(conn net.Conn) {
		defer conn.Close()
		for {
			if _, err := fmt.Fscanln(conn, new(int)); err != nil {
				return
			}
			if harness.Triggered() {
				<-standbyFails
				return
			}
			time.Sleep(40 * time.Millisecond)
			fmt.Fprintln(conn, "ok")
		}
	},
	Symptom: harness.Hang,
}
