// A deployment agent that runs named hooks, each within a time limit.
package main

import (
	"context"
	"net/http"
	"os/exec"
	"time"

	"example.net/services/harness"
)

var hooks = map[string]string{
	"status":  "echo running",
	"restart": "sleep 3600 & echo started",
}

func runHook(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	output, err := exec.CommandContext(ctx, "sh", "-c", hooks[r.PathValue("name")]).CombinedOutput()
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
	}
	w.Write(output)
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /hooks/{name}", runHook)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/hooks/status", "") },
	Trigger: func() { harness.Send("POST", "/hooks/restart", "") },
	Symptom: harness.Hang,
}
