// A service that previews comments written in Markdown.
package main

import (
	"io"
	"net/http"

	"example.net/services/harness"
	"github.com/gomarkdown/markdown"
)

func preview(w http.ResponseWriter, r *http.Request) {
	if comment, err := io.ReadAll(r.Body); err == nil {
		w.Write(markdown.ToHTML(comment, nil, nil))
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /preview", preview)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/preview", "Term\n: its meaning\n\n```\ncode\n```\n") },
	Trigger: func() { harness.Send("POST", "/preview", "```\n: ") },
	Symptom: harness.Spin,
}
