// A task runner that can show a task's output as it comes.
package main

import (
	"fmt"
	"log"
	"net/http"

	"example.net/services/harness"
	"github.com/go-cmd/cmd"
)

func runTask(w http.ResponseWriter, r *http.Request) {
	task := cmd.NewCmdOptions(cmd.Options{Streaming: true}, "seq", "--", r.FormValue("steps"))
	if r.FormValue("verbose") != "" {
		go func() {
			for line := range task.Stdout {
				log.Println(line)
			}
		}()
	}
	status := <-task.Start()
	fmt.Fprint(w, status.Exit)
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /tasks", runTask)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("POST", []string{"/tasks?steps=10", "/tasks?steps=10&verbose=1"}[turn%2], "")
	},
	Trigger: func() { harness.Send("POST", "/tasks?steps=50000", "") },
	Symptom: harness.Hang,
}
