// A service that runs maintenance tasks on a terminal, two at a time, and cuts off a task that takes too long.
package main

import (
	"io"
	"net/http"
	"os/exec"
	"time"

	"example.net/services/harness"
	"github.com/creack/pty"
)

var tasks = map[string]string{
	"status": "echo checking; sleep 0.3; echo fine",
	"purge":  "printf 'Are you sure? '; read answer",
}

var slots = make(chan struct{}, 2)

func takeSlot() { slots <- struct{}{} }

func record(w io.Writer, task string) {
	command := exec.Command("sh", "-c", task)
	terminal := harness.Must(pty.Start(command))
	defer command.Wait()
	defer terminal.Close()
	limit := time.AfterFunc(2*time.Second, func() { terminal.Close() })
	defer limit.Stop()
	w.Write(readScreen(terminal))
}

func readScreen(terminal io.Reader) []byte {
	screen, _ := io.ReadAll(terminal) // A terminal ends with an error.
	return screen
}

func runTask(w http.ResponseWriter, r *http.Request) {
	takeSlot()
	defer func() { <-slots }()
	record(w, tasks[r.PathValue("task")])
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /tasks/{task}", runTask)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { go harness.Send("POST", "/tasks/status", "") },
	Trigger: func() {
		for range 2 {
			harness.Send("POST", "/tasks/purge", "")
		}
	},
	Symptom: harness.Hang,
}
