// A service that crawls sites, and remembers the links of each crawl in a cache of its own.
package main

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"example.net/services/harness"
	"github.com/maypok86/otter"
)

type crawler struct{ crawls sync.Map }

func (c *crawler) begin(_ http.ResponseWriter, r *http.Request) {
	seen := harness.Must(otter.MustBuilder[string, bool](1000).WithTTL(time.Hour).Build())
	c.crawls.Store(r.PathValue("site"), seen)
}

func (c *crawler) visit(w http.ResponseWriter, r *http.Request) {
	seen, ok := c.crawls.Load(r.PathValue("site"))
	if !ok {
		http.NotFound(w, r)
		return
	}
	fmt.Fprintln(w, seen.(otter.Cache[string, bool]).SetIfAbsent(r.PathValue("link"), true))
}

func (c *crawler) end(_ http.ResponseWriter, r *http.Request) { c.crawls.Delete(r.PathValue("site")) }

func main() {
	harness.Drive(script)
	c := new(crawler)
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /crawls/{site}", c.begin)
	routes.HandleFunc("POST /crawls/{site}/{link}", c.visit)
	routes.HandleFunc("DELETE /crawls/{site}", c.end)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		if turn < 3 {
			harness.Send("PUT", fmt.Sprint("/crawls/library", turn), "")
		}
		harness.Send("POST", fmt.Sprintf("/crawls/library%d/page%d", turn%3, turn), "")
		if harness.Triggered() && turn%2 == 0 {
			blog := fmt.Sprint("/crawls/blog", turn)
			harness.Send("PUT", blog, "")
			harness.Send("POST", blog+"/index", "")
			harness.Send("DELETE", blog, "")
		}
	},
	Symptom: harness.Leak,
}
