// A service that writes every payment to an audit log, which it rotates every two seconds.
package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/arthurkiller/rollingwriter"
)

type till struct{ audit io.Writer }

func (t till) pay(w http.ResponseWriter, r *http.Request) {
	if _, err := fmt.Fprintln(t.audit, "paid", r.FormValue("amount")); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

func main() {
	harness.Drive(script)
	config := rollingwriter.NewDefaultConfig()
	config.LogPath, config.FileName = harness.Must(filepath.Abs("logs")), "audit"
	config.RollingTimePattern = "*/2 * * * * *"
	t := till{harness.Must(rollingwriter.NewWriterFromConfig(&config))}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /payments", t.pay)
	routes.HandleFunc("GET /audit/path", func(w http.ResponseWriter, _ *http.Request) {
		io.WriteString(w, rollingwriter.LogFilePath(&config))
	})
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("POST", "/payments?amount=12", "") },
	Trigger: func() {
		// The file is missing for a moment during each rotation.
		for path := outside.Get("/audit/path"); os.Remove(path) != nil; {
		}
	},
	Symptom: harness.Hang,
}
