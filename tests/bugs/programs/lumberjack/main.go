// An audit service whose log settings can change while it runs.
package main

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"

	"example.net/services/harness"
	"gopkg.in/natefinch/lumberjack.v2"
)

type audit struct {
	mu  sync.Mutex
	out *lumberjack.Logger
}

func (a *audit) record(_ http.ResponseWriter, r *http.Request) {
	entry := harness.Must(io.ReadAll(r.Body))
	a.mu.Lock()
	defer a.mu.Unlock()
	harness.Must(a.out.Write(entry))
}

func (a *audit) configure(_ http.ResponseWriter, r *http.Request) {
	days, _ := strconv.Atoi(r.FormValue("days"))
	a.mu.Lock()
	defer a.mu.Unlock()
	if days != a.out.MaxAge {
		harness.Check(a.out.Close())
		a.out = &lumberjack.Logger{Filename: "audit.log", MaxAge: days}
	}
}

func main() {
	harness.Drive(script)
	a := &audit{out: &lumberjack.Logger{Filename: "audit.log", MaxAge: 30}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /entries", a.record)
	routes.HandleFunc("PUT /settings", a.configure)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		days := 30
		if harness.Triggered() {
			days += turn / 2 % 2
		}
		harness.Send("PUT", fmt.Sprint("/settings?days=", days), "")
		harness.Send("POST", "/entries", "signed in\n")
	},
	Symptom: harness.Leak,
}
