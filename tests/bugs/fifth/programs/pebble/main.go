// A storage simulator that takes checkpoints in a memory file system, and samples what a crash would leave of it.
package main

import (
	"fmt"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/cockroachdb/pebble/v2/vfs"
)

type simulator struct{ disk *vfs.MemFS }

func (s simulator) checkpoint(_ http.ResponseWriter, r *http.Request) {
	folder := r.PathValue("name")
	harness.Check(s.disk.MkdirAll(folder, 0o755))
	defer s.disk.RemoveAll(folder)
	for part := range 3000 {
		harness.Check(s.disk.Link("table", fmt.Sprint(folder, "/", part)))
	}
}

func (s simulator) sampleCrashes(w http.ResponseWriter, _ *http.Request) {
	for range 200 {
		fmt.Fprintln(w, harness.Must(s.disk.CrashClone(vfs.CrashCloneCfg{}).List("/")))
		time.Sleep(time.Millisecond)
	}
}

func main() {
	harness.Drive(script)
	s := simulator{vfs.NewCrashableMem()}
	harness.Check(harness.Must(s.disk.Create("table", vfs.WriteCategoryUnspecified)).Close())
	routes := http.NewServeMux()
	routes.HandleFunc("POST /checkpoints/{name}", s.checkpoint)
	routes.HandleFunc("POST /crashes", s.sampleCrashes)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) { harness.Send("POST", fmt.Sprint("/checkpoints/", turn), "") },
	Trigger: func() {
		// The fault is a race, so keep trying.
		for {
			harness.Send("POST", "/crashes", "")
		}
	},
	Symptom: harness.Hang,
}
