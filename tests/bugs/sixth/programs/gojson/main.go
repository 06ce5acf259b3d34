// A service that imports a list of orders, and skips the entries that it cannot read.
package main

import (
	"fmt"
	"io"
	"net/http"

	"example.net/services/harness"
	json "github.com/goccy/go-json"
)

type order struct {
	Item     string `json:"item"`
	Quantity int    `json:"quantity"`
}

func importOrders(list io.Reader) (items, skipped int) {
	decoder := json.NewDecoder(list)
	if _, err := decoder.Token(); err != nil {
		return 0, 0
	}
	for decoder.More() {
		var next order
		if decoder.Decode(&next) != nil {
			skipped++
			continue
		}
		items += next.Quantity
	}
	return items, skipped
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /orders", func(w http.ResponseWriter, r *http.Request) {
		items, skipped := importOrders(r.Body)
		fmt.Fprintln(w, items, "items,", skipped, "entries skipped")
	})
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) {
		harness.Send("POST", "/orders", `[{"item":"tea","quantity":2},{"item":"jam","quantity":1}]`)
	},
	Trigger: func() {
		harness.Send("POST", "/orders", `[{"item":"tea","quantity":2},"jam",{"item":"oats","quantity":4}]`)
	},
	Symptom: harness.Spin,
}
