// A service that evaluates discount rules, which may look up the stock of a product, within a time limit.
package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/PaesslerAG/gval"
)

var rules = gval.Full(gval.Function("stock", stock))

func stock(product string) (count float64, err error) {
	response, err := http.Get("http://" + harness.PeerAddress() + "/" + product)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = fmt.Fscan(response.Body, &count)
	return count, err
}

func evaluate(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 200*time.Millisecond)
	defer cancel()
	applies, err := rules.EvaluateWithContext(ctx, string(harness.Must(io.ReadAll(r.Body))), nil)
	fmt.Fprintln(w, err == nil && applies == true)
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /discounts", evaluate)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) {
		harness.Send("POST", "/discounts", `stock("kettle") > 20`)
		if harness.Triggered() {
			harness.Send("POST", "/discounts", `stock("piano") > 2`)
		}
	},
	Peer: outside.HTTP(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/piano" {
			time.Sleep(300 * time.Millisecond)
		}
		fmt.Fprint(w, 31)
	}),
	Symptom: harness.Leak,
}
