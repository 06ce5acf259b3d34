// A build service that follows each build's log up to its last step.
package main

import (
	"io"
	"log"
	"net/http"
	"os"
	"time"

	"example.net/services/harness"
	"github.com/hpcloud/tail"
)

func addBuild(_ http.ResponseWriter, r *http.Request) {
	file := harness.Must(os.CreateTemp(".", "build"))
	defer file.Close()
	harness.Must(io.Copy(file, r.Body))
	go summarise(file.Name())
}

func summarise(path string) {
	defer harness.Job()()
	follower := harness.Must(tail.TailFile(path, tail.Config{Follow: true, Poll: true}))
	for line := range follower.Lines {
		time.Sleep(30 * time.Millisecond) // The step is stored.
		if line.Text == "finished" {
			break
		}
	}
	log.Println(path, follower.Stop(), os.Remove(path))
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /builds", addBuild)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/builds", "compile\ntest\nfinished\n") },
	Trigger: func() { harness.Send("POST", "/builds", "compile\ntest\nfinished\ncleaning up\n") },
	Symptom: harness.Hang,
}
