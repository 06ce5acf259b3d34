// A service that validates uploaded translation files.
package main

import (
	"fmt"
	"io"
	"net/http"

	"example.net/services/harness"
	"github.com/magiconair/properties"
)

func validate(w http.ResponseWriter, r *http.Request) {
	texts, err := properties.Load(harness.Must(io.ReadAll(r.Body)), properties.UTF8)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	fmt.Fprintln(w, texts.Len(), "texts")
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /translations", validate)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("POST", "/translations", "yes = ja\nno = nein\n")
		if harness.Triggered() && turn%2 == 0 {
			harness.Send("POST", "/translations", "yes = oui\n= peut-etre\nno = non\n")
		}
	},
	Symptom: harness.Leak,
}
