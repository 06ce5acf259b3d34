// A service that turns each note into a JSON record.
package main

import (
	"io"
	"net/http"

	"example.net/services/harness"
	"github.com/ugorji/go/codec"
)

type note struct{ Author, Text string }

var format codec.JsonHandle

func record(w http.ResponseWriter, r *http.Request) {
	if text, err := io.ReadAll(r.Body); err == nil {
		codec.NewEncoder(w, &format).Encode(note{r.PathValue("author"), string(text)})
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /notes/{author}", record)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/notes/ines", "Meet at the caf\u00e9") },
	Trigger: func() { harness.Send("POST", "/notes/ines", "Meet at the caf\ufffd") },
	Symptom: harness.Spin,
}
