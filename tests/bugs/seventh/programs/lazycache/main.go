// A wiki that renders each page when it is first asked for, and caches the result.
package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"example.net/services/harness"
	"github.com/bep/lazycache"
)

type wiki struct {
	sources  sync.Map
	rendered *lazycache.Cache[string, string]
}

func (k *wiki) render(page string) (string, error) {
	source, found := k.sources.Load(page)
	if !found {
		return "", fmt.Errorf("no page %s", page)
	}
	time.Sleep(80 * time.Millisecond) // Resolving the links.
	parts := strings.SplitN(source.(string), "\n", 2)
	return fmt.Sprintf("<h1>%s</h1><p>%s</p>", parts[0], parts[1]), nil
}

func (k *wiki) show(w http.ResponseWriter, r *http.Request) {
	html, _, err := k.rendered.GetOrCreate(r.PathValue("page"), k.render)
	if err != nil {
		html = "This page is empty."
	}
	fmt.Fprint(w, html)
}

func (k *wiki) edit(_ http.ResponseWriter, r *http.Request) {
	k.sources.Store(r.PathValue("page"), string(harness.Must(io.ReadAll(r.Body))))
	k.rendered.Delete(r.PathValue("page"))
}

func main() {
	harness.Drive(script)
	k := &wiki{rendered: lazycache.New(lazycache.Options[string, string]{MaxEntries: 100})}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /pages/{page}", k.show)
	routes.HandleFunc("PUT /pages/{page}", k.edit)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		page := fmt.Sprint("/pages/", turn%5)
		harness.Send("PUT", page, "Minutes\nNothing was decided.")
		for range 4 {
			go harness.Send("GET", page, "")
		}
		if turn%3 == 0 {
			go harness.Send("GET", "/pages/rota", "")
		}
	},
	Trigger: func() { harness.Send("PUT", "/pages/rota", "A title and no text") },
	Symptom: harness.Hang,
}
