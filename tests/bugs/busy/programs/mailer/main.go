// An outgoing mail queue whose senders are supervised, and retire before the relay's per-connection limit.
package main

import (
	"expvar"
	"fmt"
	"log"
	"net/http"
	"net/textproto"
	"time"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

const senders, messagesPerConnection = 32, 5

var sent = expvar.NewInt("messages")

type exit struct {
	id  int
	err error
}

func sender(outbox <-chan string) error {
	relay, err := textproto.Dial("tcp", harness.PeerAddress())
	if err != nil {
		return err
	}
	defer relay.Close()
	for range messagesPerConnection {
		recipient := <-outbox
		for _, command := range []string{"MAIL FROM:<shop@example.net>", "RCPT TO:<" + recipient + ">", "DATA receipt"} {
			if err := relay.PrintfLine("%s", command); err != nil {
				return err
			}
			if _, _, err := relay.ReadCodeLine(250); err != nil {
				return err
			}
		}
		sent.Add(1)
	}
	return nil
}

func supervise(outbox <-chan string) {
	exits := make(chan exit)
	spawn := func(id int) { exits <- exit{id, sender(outbox)} }
	for id := range senders {
		go spawn(id)
	}
	for e := range exits {
		if e.err != nil {
			log.Printf("error: sender %d: %v", e.id, e.err)
			time.Sleep(time.Second)
		}
		go spawn(e.id)
	}
}

func main() {
	harness.Drive(script)
	outbox := make(chan string, 500)
	go supervise(outbox)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /receipts/{to}", func(_ http.ResponseWriter, r *http.Request) { outbox <- r.PathValue("to") })
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: load.Clients(4, 300*time.Millisecond, func(id int) error { return load.Call("POST", fmt.Sprintf("/receipts/u%d@example.net", id), "", "") }),
	Peer:  load.Lines(150*time.Millisecond, func(string) string { return "250 OK" }),
}
