// A service that says whether a shirt is made in a given size and colour.
package main

import (
	"fmt"
	"net/http"

	"example.net/services/harness"
	cartesian "github.com/schwarmco/go-cartesian-product"
)

var (
	sizes   = []any{"small", "large"}
	colours = []any{"red", "green", "blue"}
)

func listVariants(w http.ResponseWriter, _ *http.Request) {
	for variant := range cartesian.Iter(sizes, colours) {
		fmt.Fprintln(w, variant...)
	}
}

func findVariant(w http.ResponseWriter, r *http.Request) {
	for variant := range cartesian.Iter(sizes, colours) {
		if variant[0] == r.PathValue("size") && variant[1] == r.PathValue("colour") {
			fmt.Fprint(w, "made")
			return
		}
	}
	fmt.Fprint(w, "not made")
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /variants", listVariants)
	routes.HandleFunc("GET /variants/{size}/{colour}", findVariant)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("GET", "/variants", "")
		harness.Send("GET", "/variants/small/pink", "")
		if harness.Triggered() && turn%3 == 0 {
			harness.Send("GET", "/variants/small/red", "")
		}
	},
	Symptom: harness.Leak,
}
