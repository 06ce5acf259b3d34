// A service that follows an exchange's orders, and measures the round trip now and then, and when a session reopens.
package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"nhooyr.io/websocket"
)

type follower struct {
	exchange          *websocket.Conn
	orders, roundTrip atomic.Int64
}

func (f *follower) measure(ctx context.Context) {
	defer harness.Job()()
	start := time.Now()
	harness.Check(f.exchange.Ping(ctx))
	f.roundTrip.Store(int64(time.Since(start)))
}

func (f *follower) keepAlive(ctx context.Context) {
	for range time.Tick(time.Second) {
		f.measure(ctx)
	}
}

func (f *follower) follow(ctx context.Context) {
	for {
		_, message, err := f.exchange.Read(ctx)
		harness.Check(err)
		if string(message) == "reopened" {
			f.measure(ctx)
		} else {
			f.orders.Add(1)
		}
	}
}

func (f *follower) status(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprint(w, f.orders.Load(), time.Duration(f.roundTrip.Load()))
}

func main() {
	harness.Drive(script)
	ctx := context.Background()
	exchange, _, err := websocket.Dial(ctx, "ws://"+harness.PeerAddress(), nil)
	harness.Check(err)
	f := &follower{exchange: exchange}
	go f.follow(ctx)
	go f.keepAlive(ctx)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /status", f.status)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("GET", "/status", "") },
	Peer: func(conn net.Conn) {
		accepted := make(queue, 1)
		accepted <- conn
		http.Serve(accepted, http.HandlerFunc(sendOrders))
	},
	Symptom: harness.Hang,
}

func sendOrders(w http.ResponseWriter, r *http.Request) {
	conn := harness.Must(websocket.Accept(w, r, nil))
	ctx := conn.CloseRead(context.Background())
	reopened := false
	for range time.Tick(200 * time.Millisecond) {
		message := "order"
		if harness.Triggered() && !reopened {
			message, reopened = "reopened", true
		}
		if conn.Write(ctx, websocket.MessageText, []byte(message)) != nil {
			return
		}
	}
}

// A queue is a listener for connections that are already accepted.
type queue chan net.Conn

func (q queue) Accept() (net.Conn, error) { return <-q, nil }
func (queue) Close() error                { return nil }
func (queue) Addr() net.Addr              { return &net.TCPAddr{} }
