// A profile service that batches its look-ups, and traces the requests that ask for it.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"

	"example.net/services/harness"
	"github.com/graph-gophers/dataloader/v7"
)

type sampled struct{}

type tracer struct {
	dataloader.NoopTracer[string, string]
}

func (tracer) TraceLoad(ctx context.Context, id string) (context.Context, dataloader.TraceLoadFinishFunc[string]) {
	return ctx, func(result dataloader.Thunk[string]) {
		if ctx.Value(sampled{}) == true {
			endSpan(id, result)
		}
	}
}

func endSpan(id string, result dataloader.Thunk[string]) {
	_, err := result()
	log.Println("loaded", id, err)
}

func fetchNames(_ context.Context, ids []string) (names []*dataloader.Result[string]) {
	for _, id := range ids {
		names = append(names, &dataloader.Result[string]{Data: "user " + id})
	}
	return names
}

var names = dataloader.NewBatchedLoader(fetchNames,
	dataloader.WithTracer[string, string](tracer{}), dataloader.WithClearCacheOnBatch[string, string]())

func profile(w http.ResponseWriter, r *http.Request) {
	ctx := context.WithValue(r.Context(), sampled{}, r.FormValue("trace") != "")
	fmt.Fprint(w, harness.Must(names.Load(ctx, r.PathValue("id"))()))
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /profiles/{id}", profile)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(turn int) { harness.Send("GET", fmt.Sprint("/profiles/", turn), "") },
	Trigger: func() { harness.Send("GET", "/profiles/root?trace=1", "") },
	Symptom: harness.Hang,
}
