// A shop whose modules talk over an event bus.
package main

import (
	"log"
	"net/http"
	"strconv"
	"sync/atomic"

	"example.net/services/harness"
	"github.com/asaskevich/EventBus"
)

const reorderLevel = 100

type warehouse struct {
	bus   EventBus.Bus
	stock atomic.Int64
}

func (w *warehouse) reserve(quantity int64) {
	if left := w.stock.Add(-quantity); left < reorderLevel {
		w.bus.Publish("stock:low", left)
	}
}

func (w *warehouse) order(_ http.ResponseWriter, r *http.Request) {
	quantity, _ := strconv.ParseInt(r.FormValue("quantity"), 10, 64)
	w.bus.Publish("order:placed", quantity)
}

func main() {
	harness.Drive(script)
	w := &warehouse{bus: EventBus.New()}
	w.stock.Store(1_000_000)
	harness.Check(w.bus.Subscribe("order:placed", w.reserve))
	harness.Check(w.bus.Subscribe("stock:low", func(left int64) { log.Println("reordering at", left) }))
	routes := http.NewServeMux()
	routes.HandleFunc("POST /orders", w.order)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/orders?quantity=1", "") },
	Trigger: func() { harness.Send("POST", "/orders?quantity=999950", "") },
	Symptom: harness.Hang,
}
