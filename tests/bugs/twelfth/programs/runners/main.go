// A service that bans domains in the background, and removes each account of a banned domain as a job of its own.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"time"

	"codeberg.org/gruf/go-runners"
	"example.net/services/harness"
)

const (
	accountsPerDomain = 5
	lookupTime        = 10 * time.Millisecond
)

type moderator struct{ pool runners.WorkerPool }

func (m *moderator) ban(ctx context.Context, domain string) {
	time.Sleep(lookupTime)
	for account := range accountsPerDomain {
		m.pool.MustEnqueueCtx(ctx, func(context.Context) { log.Printf("removed user%d@%s", account, domain) })
	}
}

func (m *moderator) importBans(_ http.ResponseWriter, r *http.Request) {
	for _, domain := range strings.Fields(string(harness.Must(io.ReadAll(r.Body)))) {
		m.pool.MustEnqueueCtx(r.Context(), func(ctx context.Context) { m.ban(ctx, domain) })
	}
}

func (m *moderator) post(_ http.ResponseWriter, r *http.Request) {
	status := harness.Must(io.ReadAll(r.Body))
	m.pool.MustEnqueueCtx(r.Context(), func(context.Context) { log.Printf("delivered %q", status) })
}

func main() {
	harness.Drive(script)
	m := new(moderator)
	m.pool.Start(4, 40)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /bans", m.importBans)
	routes.HandleFunc("POST /statuses", m.post)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("POST", "/statuses", "good morning")
		if turn%4 == 0 {
			harness.Send("POST", "/bans", fmt.Sprintf("noise%d.example", turn))
		}
	},
	Trigger: func() {
		var domains strings.Builder
		for i := range 50 {
			fmt.Fprintf(&domains, "spam%d.example\n", i)
		}
		harness.Send("POST", "/bans", domains.String())
	},
	Symptom: harness.Hang,
}
