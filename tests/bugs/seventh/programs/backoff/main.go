// A service that quotes exchange rates from a bank, and tries again when the bank is busy.
package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"github.com/lestrrat-go/backoff/v2"
)

var policy = backoff.Constant(backoff.WithInterval(250*time.Millisecond), backoff.WithMaxRetries(8))

func askBank(currency string) (rate float64, err error) {
	conn := harness.Must(net.Dial("tcp", harness.PeerAddress()))
	defer conn.Close()
	conn.SetDeadline(time.Now().Add(2 * time.Second))
	fmt.Fprintln(conn, currency)
	_, err = fmt.Fscan(conn, &rate)
	return rate, err
}

func rateOf(ctx context.Context, currency string) (float64, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for attempts := policy.Start(ctx); backoff.Continue(attempts); {
		if rate, err := askBank(currency); err == nil {
			return rate, nil
		}
	}
	return 0, errors.New("the bank gave no rate")
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /rates/{currency}", func(w http.ResponseWriter, r *http.Request) {
		rate, err := rateOf(r.Context(), r.PathValue("currency"))
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
		}
		fmt.Fprint(w, rate)
	})
	harness.Serve(routes)
}

var asked atomic.Int64

var script = harness.Script{
	Usual: func(int) {
		go harness.Send("GET", "/rates/EUR", "")
		go harness.Send("GET", "/rates/JPY", "")
	},
	Peer: func(conn net.Conn) {
		defer conn.Close()
		var currency string
		fmt.Fscan(conn, &currency)
		time.Sleep(40 * time.Millisecond)
		if harness.Triggered() && currency == "JPY" {
			time.Sleep(600 * time.Millisecond)
		}
		if asked.Add(1)%5 != 0 {
			fmt.Fprintln(conn, 1.17)
		}
	},
	Symptom: harness.Leak,
}
