// A service that imports price lists, and refuses one at its first bad row.
package main

import (
	"fmt"
	"net/http"
	"sync"

	"example.net/services/harness"
	"github.com/gocarina/gocsv"
)

type row struct {
	Item  string `csv:"item"`
	Cents int    `csv:"cents"`
}

var prices sync.Map

func save(r row) error {
	if r.Cents <= 0 {
		return fmt.Errorf("%s has no price", r.Item)
	}
	prices.Store(r.Item, r.Cents)
	return nil
}

func importPrices(w http.ResponseWriter, r *http.Request) {
	if err := gocsv.UnmarshalToCallback(r.Body, save); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /prices", importPrices)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		cents := 40
		if harness.Triggered() && turn%2 == 0 {
			cents = 0
		}
		harness.Send("POST", "/prices", fmt.Sprintf("item,cents\nnut,5\nbolt,%d\nwasher,2\n", cents))
	},
	Symptom: harness.Leak,
}
