// A service that takes invoices from a queue in batches.
package main

import (
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"github.com/go-stomp/stomp/v3"
	"github.com/go-stomp/stomp/v3/frame"
)

const batchSize = 20

var booked atomic.Int64

func bookBatch(broker *stomp.Conn) error {
	defer harness.Job()()
	invoices, err := broker.Subscribe("/queue/invoices", stomp.AckAuto)
	if err != nil {
		return err
	}
	for range batchSize {
		select {
		case <-invoices.C:
			booked.Add(1)
		case <-time.After(200 * time.Millisecond):
			return invoices.Unsubscribe()
		}
	}
	return invoices.Unsubscribe()
}

func consume(broker *stomp.Conn) {
	for range time.Tick(800 * time.Millisecond) {
		harness.Check(bookBatch(broker))
	}
}

func main() {
	harness.Drive(script)
	go consume(harness.Must(stomp.Dial("tcp", harness.PeerAddress())))
	routes := http.NewServeMux()
	routes.HandleFunc("GET /booked", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, booked.Load()) })
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("GET", "/booked", "") },
	Peer:    messageBroker,
	Symptom: harness.Hang,
}

func messageBroker(conn net.Conn) {
	defer conn.Close()
	in, out := frame.NewReader(conn), frame.NewWriter(conn)
	for {
		request, err := in.Read()
		if err != nil {
			return
		}
		if request == nil { // A heartbeat.
			continue
		}
		switch request.Command {
		case frame.CONNECT:
			out.Write(frame.New(frame.CONNECTED, frame.Version, "1.2"))
		case frame.SUBSCRIBE:
			backlog := 5
			if harness.Triggered() {
				backlog = 200
			}
			for range backlog {
				out.Write(frame.New(frame.MESSAGE, frame.Subscription, request.Header.Get(frame.Id)))
			}
		case frame.UNSUBSCRIBE:
			out.Write(frame.New(frame.RECEIPT, frame.ReceiptId, request.Header.Get(frame.Receipt)))
		}
	}
}
