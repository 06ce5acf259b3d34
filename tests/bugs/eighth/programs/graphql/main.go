// A service that streams the stages of a parcel's journey as a GraphQL subscription.
package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/graph-gophers/graphql-go"
)

const definition = `
	schema { query: Query, subscription: Subscription }
	type Query { carrier: String! }
	type Subscription { stage: String! }`

type resolver struct{}

func (*resolver) Carrier() string { return "Northern Post" }

func (*resolver) Stage(ctx context.Context) <-chan string {
	stages := make(chan string)
	go func() {
		defer close(stages)
		for _, stage := range []string{"booked", "collected", "sorted", "loaded", "delivered"} {
			select {
			case stages <- stage:
				time.Sleep(30 * time.Millisecond)
			case <-ctx.Done():
				return
			}
		}
	}()
	return stages
}

var schema = graphql.MustParseSchema(definition, new(resolver))

// follow streams to the journey's end, or to the stage that the client names.
func follow(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	until := r.FormValue("until")
	for response := range harness.Must(schema.Subscribe(ctx, "subscription { stage }", "", nil)) {
		data := string(response.(*graphql.Response).Data)
		time.Sleep(70 * time.Millisecond) // Finding the place on the map.
		fmt.Fprintf(w, "data: %s\n\n", data)
		w.(http.Flusher).Flush()
		if until != "" && strings.Contains(data, until) {
			return
		}
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /journey", follow)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) {
		go harness.Send("GET", "/journey", "")
		if harness.Triggered() {
			go harness.Send("GET", "/journey?until=collected", "")
		}
	},
	Symptom: harness.Leak,
}
