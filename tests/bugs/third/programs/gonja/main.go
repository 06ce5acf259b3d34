// A previewer of mail templates.
package main

import (
	"io"
	"net/http"

	"example.net/services/harness"
	"github.com/nikolalohinski/gonja/v2"
	"github.com/nikolalohinski/gonja/v2/exec"
)

func preview(w http.ResponseWriter, r *http.Request) {
	source, _ := io.ReadAll(r.Body)
	template, err := gonja.FromBytes(source)
	if err == nil {
		err = template.Execute(w, exec.NewContext(map[string]any{"name": "Ada"}))
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /preview", preview)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/preview", "Dear {{ name }}") },
	Trigger: func() { harness.Send("POST", "/preview", "Dear {{") },
	Symptom: harness.Spin,
}
