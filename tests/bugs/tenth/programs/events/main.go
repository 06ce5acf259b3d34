// A shop that announces orders to listeners. One listener gives a prize for the first large order.
package main

import (
	"fmt"
	"log"
	"net/http"
	"strconv"
	"sync/atomic"

	"example.net/services/harness"
	"github.com/kataras/go-events"
)

var (
	bus     = events.New()
	orders  = make(chan int, 8)
	takings atomic.Int64
)

func addToTakings(data ...any) { takings.Add(int64(data[0].(int))) }

func awardPrize(data ...any) {
	if data[0].(int) >= 500 {
		log.Print("the prize is won")
		bus.RemoveListener("order", awardPrize)
	}
}

func announceOrders() {
	for amount := range orders {
		done := harness.Job()
		bus.Emit("order", amount)
		done()
	}
}

func placeOrder(_ http.ResponseWriter, r *http.Request) {
	orders <- harness.Must(strconv.Atoi(r.FormValue("amount")))
}

func showTakings(w http.ResponseWriter, _ *http.Request) {
	bus.Emit("audit", "takings")
	fmt.Fprint(w, takings.Load())
}

func main() {
	harness.Drive(script)
	bus.On("order", addToTakings, awardPrize)
	bus.On("audit", func(data ...any) { log.Print("read ", data[0]) })
	for range 3 {
		go announceOrders()
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /orders", placeOrder)
	routes.HandleFunc("GET /takings", showTakings)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		go harness.Send("POST", fmt.Sprint("/orders?amount=", 10+turn%90), "")
		if turn%6 == 0 {
			go harness.Send("GET", "/takings", "")
		}
	},
	Trigger: func() { harness.Send("POST", "/orders?amount=740", "") },
	Symptom: harness.Hang,
}
