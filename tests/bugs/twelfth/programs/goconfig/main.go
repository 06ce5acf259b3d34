// A service that signs letters with texts from its settings, which can be changed while it runs.
package main

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"example.net/services/harness"
	"github.com/unknwon/goconfig"
)

const defaults = `
firm = Acme
town = Leeds
season = spring

[signatures]
plain = Yours faithfully
festive = Best wishes this %(season)s from %(firm)s of %(town)s
`

type office struct{ settings *goconfig.ConfigFile }

func (o office) sign(w http.ResponseWriter, r *http.Request) {
	ink := 0
	for range harness.Must(strconv.Atoi(r.FormValue("letters"))) {
		ink += len(harness.Must(o.settings.GetValue("signatures", r.PathValue("style"))))
	}
	fmt.Fprintln(w, ink, "characters")
}

func (o office) change(_ http.ResponseWriter, r *http.Request) {
	o.settings.SetValue(goconfig.DEFAULT_SECTION, r.PathValue("key"), string(harness.Must(io.ReadAll(r.Body))))
}

func (o office) show(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintln(w, o.settings.MustValue(goconfig.DEFAULT_SECTION, r.PathValue("key")))
}

func main() {
	harness.Drive(script)
	o := office{harness.Must(goconfig.LoadFromReader(strings.NewReader(defaults)))}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /mailings/{style}", o.sign)
	routes.HandleFunc("PUT /settings/{key}", o.change)
	routes.HandleFunc("GET /settings/{key}", o.show)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("PUT", "/settings/season", []string{"spring", "summer"}[turn%2])
		harness.Send("GET", "/settings/firm", "")
		if !harness.Triggered() {
			harness.Send("POST", "/mailings/plain?letters=50", "")
		}
	},
	Trigger: func() { harness.Send("POST", "/mailings/festive?letters=5000000", "") },
	Symptom: harness.Hang,
}
