// An image resizer that admits work by the memory that it needs.
package main

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"example.net/services/harness"
	"github.com/marusama/semaphore"
)

const budget = 64 // Megabytes.

var memory = semaphore.New(budget)

func submit(w http.ResponseWriter, r *http.Request) {
	megabytes, _ := strconv.Atoi(r.FormValue("megabytes"))
	if megabytes < 1 || megabytes > budget {
		http.Error(w, "bad size", http.StatusBadRequest)
		return
	}
	go resize(megabytes)
}

func resize(megabytes int) {
	defer harness.Job()()
	harness.Check(memory.Acquire(context.Background(), megabytes))
	defer memory.Release(megabytes)
	time.Sleep(150 * time.Millisecond)
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /images", submit)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("POST", "/images?megabytes=5", "") },
	Trigger: func() {
		for _, megabytes := range []string{"20", "50", "50", "50"} {
			harness.Send("POST", "/images?megabytes="+megabytes, "")
		}
	},
	Symptom: harness.Hang,
}
