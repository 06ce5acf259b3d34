// A service that checks the syntax of YANG modules.
package main

import (
	"fmt"
	"io"
	"net/http"

	"example.net/services/harness"
	"github.com/openconfig/goyang/pkg/yang"
)

func checkModule(w http.ResponseWriter, r *http.Request) {
	text, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	statements, err := yang.Parse(string(text), "upload.yang")
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	fmt.Fprint(w, len(statements))
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /modules", checkModule)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("POST", "/modules", `module ports { description "Four numbers"; }`) },
	Trigger: func() {
		harness.Send("POST", "/modules", `module ports { description "Of the form \d+\.\d+\.\d+\.\d+"; }`)
	},
	Symptom: harness.Hang,
}
