// A service that checks links, with a shared checker or, on request, one that remembers nothing.
package main

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/karlseguin/ccache"
)

type checker struct{ verdicts *ccache.Cache }

func newChecker() checker { return checker{ccache.New(ccache.Configure().MaxSize(500))} }

func (c checker) check(host string) any {
	verdict, _ := c.verdicts.Fetch(host, time.Minute, func() (any, error) {
		return !strings.HasSuffix(host, ".invalid"), nil
	})
	return verdict.Value()
}

func (c checker) close() { c.verdicts.Clear() }

func main() {
	harness.Drive(script)
	regions := map[string]checker{"east": newChecker(), "west": newChecker(), "north": newChecker()}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{region}/links/{host}", func(w http.ResponseWriter, r *http.Request) {
		links, known := regions[r.PathValue("region")]
		if !known || r.FormValue("fresh") == "yes" {
			links = newChecker()
			defer links.close()
		}
		fmt.Fprint(w, links.check(r.PathValue("host")))
	})
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		fresh := "no"
		if harness.Triggered() && turn%2 == 0 {
			fresh = "yes"
		}
		harness.Send("GET", fmt.Sprintf("/east/links/host%d.example?fresh=%s", turn%7, fresh), "")
	},
	Symptom: harness.Leak,
}
