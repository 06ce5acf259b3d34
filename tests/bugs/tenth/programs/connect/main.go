// A service that caches the state of deliveries. It refreshes each from the first message of a stream of updates.
package main

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"connectrpc.com/connect"
	"example.net/services/harness"
	"example.net/services/outside"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

const procedure = "/depot.Deliveries/Watch"

type text = wrapperspb.StringValue

type tracker struct {
	depot  *connect.Client[text, text]
	states sync.Map
}

func (t *tracker) refresh(ctx context.Context, delivery string) {
	stream := harness.Must(t.depot.CallServerStream(ctx, connect.NewRequest(wrapperspb.String(delivery))))
	defer stream.Close()
	if stream.Receive() {
		t.states.Store(delivery, stream.Msg().Value)
	}
}

func (t *tracker) refreshAll(ctx context.Context) {
	defer harness.Job()()
	var all sync.WaitGroup
	for _, delivery := range []string{"d1", "d2", "d3", "d4", "d5"} {
		all.Add(1)
		go func() {
			defer all.Done()
			t.refresh(ctx, delivery)
		}()
	}
	all.Wait()
}

func (t *tracker) run(ctx context.Context) {
	for range time.Tick(700 * time.Millisecond) {
		t.refreshAll(ctx)
	}
}

func (t *tracker) show(w http.ResponseWriter, r *http.Request) {
	state, _ := t.states.Load(r.PathValue("delivery"))
	fmt.Fprint(w, state)
}

func main() {
	harness.Drive(script)
	t := &tracker{depot: connect.NewClient[text, text](http.DefaultClient, "http://"+harness.PeerAddress()+procedure)}
	go t.run(context.Background())
	routes := http.NewServeMux()
	routes.HandleFunc("GET /deliveries/{delivery}", t.show)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("GET", "/deliveries/d2", "") },
	Peer:    outside.HTTP(connect.NewServerStreamHandler(procedure, playDepot).ServeHTTP),
	Symptom: harness.Hang,
	Swing:   20,
}

// The stream stays open while the delivery is on the road.
func playDepot(ctx context.Context, request *connect.Request[text], stream *connect.ServerStream[text]) error {
	time.Sleep(60 * time.Millisecond)
	if !harness.Triggered() || request.Msg.Value != "d4" {
		return stream.Send(wrapperspb.String("in the depot"))
	}
	for stream.Send(wrapperspb.String("on the road")) == nil {
		time.Sleep(2 * time.Second)
	}
	return ctx.Err()
}
