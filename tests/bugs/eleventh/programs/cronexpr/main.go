// A service that tells when a reminder's schedule is next due.
package main

import (
	"fmt"
	"io"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/gorhill/cronexpr"
)

func nextDue(w http.ResponseWriter, r *http.Request) {
	schedule, err := cronexpr.Parse(string(harness.Must(io.ReadAll(r.Body))))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	fmt.Fprint(w, schedule.Next(time.Now()))
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /schedules", nextDue)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/schedules", "*/20 9-17 * * 1-5") },
	Trigger: func() { harness.Send("POST", "/schedules", "*/60 9-17 * * 1-5") },
	Symptom: harness.Spin,
}
