// A service whose settings can be reloaded. They include the share of its memory allowance that the runtime may use.
package main

import (
	"fmt"
	"net/http"
	"runtime/debug"
	"strconv"
	"time"

	"example.net/services/harness"
	"github.com/KimMachineGun/automemlimit/memlimit"
)

func applySettings(share float64) {
	harness.Must(memlimit.SetGoMemLimitWithOpts(
		memlimit.WithProvider(memlimit.Limit(1<<30)),
		memlimit.WithRatio(share),
		memlimit.WithRefreshInterval(30*time.Second),
	))
}

func reload(_ http.ResponseWriter, r *http.Request) {
	applySettings(harness.Must(strconv.ParseFloat(r.FormValue("share"), 64)))
}

func showSettings(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, debug.SetMemoryLimit(-1)) }

func main() {
	harness.Drive(script)
	applySettings(0.9)
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /settings", reload)
	routes.HandleFunc("GET /settings", showSettings)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("GET", "/settings", "")
		if harness.Triggered() && turn%3 == 0 {
			harness.Send("PUT", "/settings?share=0.8", "")
		}
	},
	Symptom: harness.Leak,
}
