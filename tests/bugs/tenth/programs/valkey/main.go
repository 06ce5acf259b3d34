// A service that hands out vouchers from a list, and runs a consumer for each queue it is told to watch.
package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/valkey-io/valkey-go"
)

type desk struct{ store valkey.Client }

func (d desk) consume(queue string) {
	for {
		pop := d.store.B().Blpop().Key(queue).Timeout(0).Build()
		log.Print(harness.Must(d.store.Do(context.Background(), pop).AsStrSlice()))
	}
}

func (d desk) watch(_ http.ResponseWriter, r *http.Request) { go d.consume(r.PathValue("queue")) }

func (d desk) takeVoucher(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	popped, err := d.store.Do(ctx, d.store.B().Blpop().Key("vouchers").Timeout(1).Build()).AsStrSlice()
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprint(w, popped[1])
}

func main() {
	harness.Drive(script)
	d := desk{harness.Must(valkey.NewClient(valkey.ClientOption{
		InitAddress: []string{harness.PeerAddress()}, ForceSingleClient: true, DisableCache: true, BlockingPoolSize: 4,
	}))}
	go d.consume("returns")
	go d.consume("complaints")
	routes := http.NewServeMux()
	routes.HandleFunc("POST /vouchers", d.takeVoucher)
	routes.HandleFunc("PUT /queues/{queue}", d.watch)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("POST", "/vouchers", "") },
	Trigger: func() {
		harness.Send("PUT", "/queues/recalls", "")
		harness.Send("PUT", "/queues/audits", "")
	},
	Peer:    playStore,
	Symptom: harness.Hang,
}

func playStore(conn net.Conn) {
	defer conn.Close()
	in := bufio.NewReader(conn)
	for {
		var words, size int
		if _, err := fmt.Fscanf(in, "*%d\r\n", &words); err != nil {
			return
		}
		command := make([]string, words)
		for i := range command {
			fmt.Fscanf(in, "$%d\r\n", &size)
			word := make([]byte, size+2)
			io.ReadFull(in, word)
			command[i] = string(word[:size])
		}
		switch {
		case command[0] == "HELLO":
			io.WriteString(conn, "%2\r\n+version\r\n+7.2.0\r\n+proto\r\n:3\r\n")
		case command[0] != "BLPOP":
			io.WriteString(conn, "+OK\r\n")
		case command[1] == "vouchers": // The other lists stay empty.
			time.Sleep(30 * time.Millisecond)
			io.WriteString(conn, "*2\r\n+vouchers\r\n+SPRING\r\n")
		}
	}
}
