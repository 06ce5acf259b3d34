// Healthy is a shop with nothing wrong. Most of its goroutines are parked in the
// same place in every dump all the same: idle workers, a ticker, open connections.
package main

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"example.com/shop/internal/demo"
)

// Warehouse takes orders and hands them to a pool of packers.
type Warehouse struct {
	orders chan int

	mu        sync.Mutex
	stock     int
	lastOrder int
}

// reserve holds the lock just long enough for requests to queue for it.
func (h *Warehouse) reserve() (order int, ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()

	time.Sleep(5 * time.Millisecond)
	if h.stock == 0 {
		return 0, false
	}
	h.stock--
	h.lastOrder++
	return h.lastOrder, true
}

func (h *Warehouse) restock() {
	for range time.Tick(time.Second) {
		h.mu.Lock()
		h.stock = 1000
		h.mu.Unlock()
	}
}

func (h *Warehouse) pack() {
	for range h.orders {
		time.Sleep(10 * time.Millisecond)
	}
}

func (h *Warehouse) handleOrder(w http.ResponseWriter, _ *http.Request) {
	order, ok := h.reserve()
	if !ok {
		http.Error(w, "sold out", http.StatusConflict)
		return
	}
	h.orders <- order
	fmt.Fprintln(w, order)
}

func main() {
	warehouse := &Warehouse{orders: make(chan int), stock: 1000}
	for i := 0; i < 12; i++ {
		go warehouse.pack()
	}
	go warehouse.restock()

	http.HandleFunc("/order", warehouse.handleOrder)
	server := demo.Serve()
	server.Browse("/order", 6, 15*time.Millisecond)
	server.Wait()
}
