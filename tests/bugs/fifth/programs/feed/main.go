// An order book that tells a pricer about each new order.
package main

import (
	"fmt"
	"log"
	"net/http"
	"strings"
	"sync"

	"example.net/services/harness"
	"github.com/ethereum/go-ethereum/event"
)

type book struct {
	mu     sync.RWMutex
	demand map[string]int
	orders event.Feed
}

func (b *book) place(_ http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for item := range strings.SplitSeq(r.PathValue("items"), ",") {
		b.demand[item]++
		b.orders.Send(item)
	}
}

func (b *book) demandFor(item string) int {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.demand[item]
}

func (b *book) show(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, b.demandFor(r.PathValue("item")))
}

func reprice(b *book) {
	orders := make(chan string, 32)
	defer b.orders.Subscribe(orders).Unsubscribe()
	for item := range orders {
		log.Print(item, " now costs ", 100+b.demandFor(item))
	}
}

func main() {
	harness.Drive(script)
	b := &book{demand: map[string]int{}}
	go reprice(b)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /orders/{items}", b.place)
	routes.HandleFunc("GET /demand/{item}", b.show)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) {
		harness.Send("POST", "/orders/tin,zinc", "")
		harness.Send("GET", "/demand/tin", "")
	},
	Trigger: func() { harness.Send("POST", "/orders/tin"+strings.Repeat(",lead", 50), "") },
	Symptom: harness.Hang,
}
