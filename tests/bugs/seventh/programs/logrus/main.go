// A package index. Its old API is served by code that wants a logger of the standard kind.
package main

import (
	"fmt"
	"log"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/sirupsen/logrus"
)

type index struct{ logger *logrus.Logger }

func latest(name string) string {
	time.Sleep(40 * time.Millisecond) // Reading the catalogue.
	return fmt.Sprintf("1.%d.0", len(name))
}

func (i index) show(w http.ResponseWriter, r *http.Request) {
	i.logger.WithField("package", r.PathValue("name")).Info("looked up")
	fmt.Fprintf(w, `{"latest": %q}`, latest(r.PathValue("name")))
}

func (i index) showOld(w http.ResponseWriter, r *http.Request) {
	logger := log.New(i.logger.WithField("client", r.RemoteAddr).Writer(), "", 0)
	logger.Println("looked up", r.PathValue("name"))
	fmt.Fprint(w, latest(r.PathValue("name")))
}

func main() {
	harness.Drive(script)
	i := index{logrus.New()}
	// One writer that lasts as long as the service, for whatever uses the standard logger.
	log.SetOutput(i.logger.Writer())
	routes := http.NewServeMux()
	routes.HandleFunc("GET /v2/packages/{name}", i.show)
	routes.HandleFunc("GET /v1/packages/{name}", i.showOld)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		go harness.Send("GET", "/v2/packages/zlib", "")
		harness.Send("GET", fmt.Sprint("/v2/packages/lib", turn), "")
		if harness.Triggered() {
			harness.Send("GET", "/v1/packages/curl", "")
		}
	},
	Symptom: harness.Leak,
}
