// A shop front that asks a warehouse for stock, through a circuit breaker.
package main

import (
	"fmt"
	"log"
	"net"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/sony/gobreaker"
)

type warehouse struct{ breaker *gobreaker.CircuitBreaker }

func (h *warehouse) announce(name string, from, to gobreaker.State) {
	log.Printf("%s went from %s to %s: %+v", name, from, to, h.breaker.Counts())
}

func (h *warehouse) stock(w http.ResponseWriter, _ *http.Request) {
	count, err := h.breaker.Execute(askStock)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	fmt.Fprintln(w, count)
}

func askStock() (any, error) {
	conn, err := net.Dial("tcp", harness.PeerAddress())
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	conn.SetDeadline(time.Now().Add(2 * time.Second))
	var count int
	_, err = fmt.Fscan(conn, &count)
	return count, err
}

func main() {
	harness.Drive(script)
	h := &warehouse{}
	h.breaker = gobreaker.NewCircuitBreaker(gobreaker.Settings{Name: "warehouse", OnStateChange: h.announce})
	routes := http.NewServeMux()
	routes.HandleFunc("GET /stock", h.stock)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("GET", "/stock", "") },
	Peer: func(conn net.Conn) {
		defer conn.Close()
		if !harness.Triggered() {
			fmt.Fprintln(conn, 12)
		}
	},
	Symptom: harness.Hang,
}
