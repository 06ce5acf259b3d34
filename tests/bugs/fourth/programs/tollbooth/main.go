// A service that limits the rate of searches, and keeps an audit trail of those it refuses.
package main

import (
	"fmt"
	"net/http"
	"os"
	"time"

	"example.net/services/harness"
	"github.com/didip/tollbooth/v7"
	"github.com/didip/tollbooth/v7/limiter"
)

type audit struct {
	file  *os.File
	limit *limiter.Limiter
}

func (a *audit) refused(_ http.ResponseWriter, r *http.Request) {
	fmt.Fprint(a.file, r.RemoteAddr, " ")
	a.file.Sync()
	fmt.Fprintln(a.file, a.limit.GetStatusCode())
}

func search(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "nothing for ", r.FormValue("q")) }

func main() {
	harness.Drive(script)
	limit := tollbooth.NewLimiter(20, nil)
	trail := &audit{harness.Must(os.Create("refused.log")), limit}
	limit.SetOnLimitReached(trail.refused)
	routes := http.NewServeMux()
	routes.Handle("GET /search", tollbooth.LimitFuncHandler(limit, search))
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("GET", "/search?q=lamps", "") },
	Trigger: func() {
		for range 8 {
			go func() {
				for start := time.Now(); time.Since(start) < 2*time.Second; {
					harness.Send("GET", "/search?q=everything", "")
				}
			}()
		}
	},
	Symptom: harness.Hang,
}
