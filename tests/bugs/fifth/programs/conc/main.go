// A service that reserves rooms while it plans a meeting, in a pool of limited size.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/sourcegraph/conc/pool"
)

var errPlanned = errors.New("the meeting is planned")

func reserve(ctx context.Context, room string) error {
	log.Print("reserved ", room)
	<-ctx.Done()
	log.Print("released ", room)
	return nil
}

func choose(context.Context) error {
	time.Sleep(60 * time.Millisecond) // Comparing calendars.
	return errPlanned
}

func plan(w http.ResponseWriter, r *http.Request) {
	tasks := pool.New().WithMaxGoroutines(4).WithContext(context.Background()).WithCancelOnError()
	for room := range strings.SplitSeq(r.FormValue("rooms"), ",") {
		tasks.Go(func(ctx context.Context) error { return reserve(ctx, room) })
	}
	tasks.Go(choose)
	fmt.Fprint(w, tasks.Wait())
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /meetings", plan)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("POST", "/meetings?rooms=ash,elm", "") },
	Trigger: func() {
		for range 2 {
			harness.Send("POST", "/meetings?rooms=ash,elm,fir,oak", "")
		}
	},
	Symptom: harness.Hang,
}
