// A market-data collector that keeps a connection to each exchange.
package main

import (
	"bufio"
	"context"
	"expvar"
	"fmt"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

var ticks = expvar.NewInt("ticks")

type feed struct {
	venue string
	last  atomic.Int64
}

func (f *feed) session(ctx context.Context) (received int, err error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", harness.PeerAddress())
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		<-ctx.Done()
		conn.Close()
	}()
	for in := bufio.NewReader(conn); ; received++ {
		var price int64
		conn.SetReadDeadline(time.Now().Add(30 * time.Second))
		if _, err := fmt.Fscanln(in, &price); err != nil {
			return received, err
		}
		f.last.Store(price)
		ticks.Add(1)
	}
}

func (f *feed) maintain(ctx context.Context) {
	backoff := time.Second
	for ctx.Err() == nil {
		received, err := f.session(ctx)
		if backoff = min(2*backoff, 16*time.Second); received > 0 {
			backoff = time.Second
		}
		log.Printf("%s: %v, reconnecting in %v", f.venue, err, backoff)
		select {
		case <-time.After(backoff + rand.N(backoff)):
		case <-ctx.Done():
		}
	}
}

func main() {
	harness.Drive(script)
	for i := range 10 {
		go (&feed{venue: fmt.Sprint("venue", i)}).maintain(context.Background())
	}
	harness.Serve(http.NewServeMux())
}

var script = harness.Script{Peer: func(conn net.Conn) {
	defer conn.Close()
	if rand.N(6) == 0 {
		return // The exchange is at its connection limit.
	}
	for range 20 + rand.N(80) {
		fmt.Fprintln(conn, 10_000+rand.N(50))
		load.About(100 * time.Millisecond)
	}
}}
