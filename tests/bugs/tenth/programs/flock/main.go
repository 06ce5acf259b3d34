// A service that records leases in a file, which it shares with command-line tools under a file lock.
package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/gofrs/flock"
)

type registry struct{ path string }

func (g registry) lease(_ http.ResponseWriter, r *http.Request) {
	lock := flock.New(g.path + ".lock")
	harness.Check(lock.Lock())
	defer lock.Unlock()
	file := harness.Must(os.OpenFile(g.path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
	defer file.Close()
	fmt.Fprintln(file, r.PathValue("name"))
}

func main() {
	harness.Drive(script)
	g := registry{harness.Must(filepath.Abs("leases"))}
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /leases/{name}", g.lease)
	routes.HandleFunc("GET /path", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, g.path) })
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		switch turn % 6 {
		case 0:
			go playTool()
		case 1:
			go harness.Send("PUT", fmt.Sprint("/leases/desk", turn), "")
		}
	},
	Symptom: harness.Hang,
}

func playTool() {
	lock := flock.New(outside.Get("/path") + ".lock")
	defer lock.Close()
	if !harness.Must(lock.TryLock()) {
		return
	}
	if harness.Triggered() {
		select {} // The tool is suspended with the lock held.
	}
	time.Sleep(300 * time.Millisecond)
}
