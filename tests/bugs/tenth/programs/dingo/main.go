// A service whose parts are singletons, each built by an injector when a request first needs it.
package main

import (
	"fmt"
	"net/http"

	"example.net/services/harness"
	"flamingo.me/dingo"
)

type (
	prices    struct{ currency string }
	catalogue struct {
		Prices *prices `inject:""`
	}
	refunds struct {
		Ledger *ledger `inject:""`
	}
	ledger struct {
		Prices  *prices  `inject:""`
		Refunds *refunds `inject:""`
	}
)

type shop struct{ parts *dingo.Injector }

func (s shop) list(w http.ResponseWriter, _ *http.Request) {
	c := harness.Must(s.parts.GetInstance(new(catalogue))).(*catalogue)
	fmt.Fprintln(w, "kettle 30", c.Prices.currency)
}

func (s shop) refund(w http.ResponseWriter, _ *http.Request) {
	r := harness.Must(s.parts.GetInstance(new(refunds))).(*refunds)
	fmt.Fprintln(w, "refunded 30", r.Ledger.Prices.currency)
}

func main() {
	harness.Drive(script)
	s := shop{harness.Must(dingo.NewInjector())}
	s.parts.Bind(new(prices)).ToInstance(&prices{"EUR"})
	for _, part := range []any{new(catalogue), new(refunds), new(ledger)} {
		s.parts.Bind(part).In(dingo.Singleton)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /products", s.list)
	routes.HandleFunc("POST /refunds", s.refund)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("GET", "/products", "")
		if harness.Triggered() && turn%10 == 0 {
			go harness.Send("POST", "/refunds", "")
		}
	},
	Symptom: harness.Hang,
}
