// A shop that caches its prices. A bundle's price comes from those of its parts.
package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/gogf/gf/v2/os/gcache"
)

type shop struct{ prices *gcache.Cache }

func (s shop) price(ctx context.Context, product string) int {
	load := func(ctx context.Context) (any, error) { return s.workOut(ctx, product), nil }
	return harness.Must(s.prices.GetOrSetFuncLock(ctx, product, load, 2*time.Second)).Int()
}

func (s shop) workOut(ctx context.Context, product string) int {
	if first, rest, isBundle := strings.Cut(product, "+"); isBundle {
		return (s.price(ctx, first) + s.price(ctx, rest)) * 9 / 10
	}
	time.Sleep(20 * time.Millisecond) // Asking the supplier.
	return 100 * len(product)
}

func main() {
	harness.Drive(script)
	s := shop{gcache.New()}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /prices/{product}", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, s.price(r.Context(), r.PathValue("product")))
	})
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(turn int) { harness.Send("GET", "/prices/"+[]string{"desk", "chair", "lamp"}[turn%3], "") },
	Trigger: func() { harness.Send("GET", "/prices/desk+chair", "") },
	Symptom: harness.Hang,
}
