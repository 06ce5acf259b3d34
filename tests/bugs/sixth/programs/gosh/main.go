// A service that renders documents in a child process, and gives up on those that take too long.
package main

import (
	"net/http"
	"time"

	"example.net/services/harness"
	sh "github.com/codeskyblue/go-sh"
)

func render(w http.ResponseWriter, r *http.Request) {
	renderer := sh.Command("sleep", r.FormValue("seconds")) // Stands in for the real tool.
	if err := renderer.SetTimeout(600 * time.Millisecond).Run(); err != nil {
		http.Error(w, err.Error(), http.StatusGatewayTimeout)
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /render", render)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) {
		harness.Send("POST", "/render?seconds=0.05", "")
		if harness.Triggered() {
			go harness.Send("POST", "/render?seconds=5", "")
		}
	},
	Symptom: harness.Leak,
}
