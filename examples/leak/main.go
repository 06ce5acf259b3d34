// Leak is a shop that loses one goroutine per shipping quote: the request times
// out, and its child then sends on a channel that nobody will ever read.
package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"example.com/shop/internal/demo"
)

// askCarrier returns a price in cents, more slowly than handleShipping allows.
func askCarrier() int {
	time.Sleep(100 * time.Millisecond)
	return 499
}

// quoteShipping has the bug: with a buffer of one, the child could always send.
func quoteShipping(ctx context.Context) (int, error) {
	quote := make(chan int)
	go func() {
		quote <- askCarrier()
	}()

	select {
	case cents := <-quote:
		return cents, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func handleShipping(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 10*time.Millisecond)
	defer cancel()

	cents, err := quoteShipping(ctx)
	if err != nil {
		http.Error(w, err.Error(), http.StatusGatewayTimeout)
		return
	}
	fmt.Fprintln(w, cents)
}

func main() {
	http.HandleFunc("/shipping", handleShipping)
	http.HandleFunc("/health", func(http.ResponseWriter, *http.Request) {})
	server := demo.Serve()
	server.Browse("/shipping", 1, 300*time.Millisecond)
	server.Browse("/health", 3, 200*time.Millisecond)
	server.Wait()
}
