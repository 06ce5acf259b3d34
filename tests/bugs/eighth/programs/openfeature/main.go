// A service that lays out the front pages of several shops by feature flags.
package main

import (
	"fmt"
	"log"
	"net/http"
	"sync"
	"time"

	"example.net/services/harness"
	"github.com/open-feature/go-sdk/openfeature"
	"github.com/open-feature/go-sdk/openfeature/memprovider"
)

var shops sync.Map

type shop struct {
	name  string
	flags *openfeature.Client
}

func openShop(name string) {
	s := shop{name, openfeature.NewClient(name)}
	whenReady := s.followChanges
	s.flags.AddHandler(openfeature.ProviderReady, &whenReady)
	shops.Store(name, s)
}

func (s shop) followChanges(openfeature.EventDetails) {
	changed := func(event openfeature.EventDetails) { log.Print(s.name, event.FlagChanges) }
	s.flags.AddHandler(openfeature.ProviderConfigChange, &changed)
}

func frontPage(w http.ResponseWriter, r *http.Request) {
	s, _ := shops.Load(r.PathValue("shop"))
	banner := s.(shop).flags.Boolean(r.Context(), "banner", false, openfeature.EvaluationContext{})
	time.Sleep(80 * time.Millisecond) // Rendering.
	fmt.Fprint(w, banner)
}

func main() {
	harness.Drive(script)
	openShop("books")
	openShop("garden")
	harness.Check(openfeature.SetProviderAndWait(memprovider.NewInMemoryProvider(map[string]memprovider.InMemoryFlag{
		"banner": {Key: "banner", State: memprovider.Enabled, DefaultVariant: "on", Variants: map[string]any{"on": true}},
	})))
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /shops/{shop}", func(_ http.ResponseWriter, r *http.Request) { openShop(r.PathValue("shop")) })
	routes.HandleFunc("GET /shops/{shop}", frontPage)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) {
		go harness.Send("GET", "/shops/books", "")
		go harness.Send("GET", "/shops/garden", "")
	},
	Trigger: func() { harness.Send("PUT", "/shops/toys", "") },
	Symptom: harness.Hang,
}
