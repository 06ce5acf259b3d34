// A drop box that indexes the files in its folders. A file named END closes its folder.
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"example.net/services/harness"
	"github.com/fsnotify/fsnotify"
)

var folders = []string{"invoices", "receipts", "letters"}

type dropBox struct {
	watcher *fsnotify.Watcher
	waiting sync.Map // For each path, a channel that is closed once the file is indexed.
}

func (d *dropBox) follow() {
	for {
		select {
		case event := <-d.watcher.Events:
			if event.Op&fsnotify.Write != 0 {
				d.index(event.Name)
			}
		case err := <-d.watcher.Errors:
			log.Print(err)
		}
	}
}

func (d *dropBox) index(path string) {
	time.Sleep(30 * time.Millisecond) // Extracting the text.
	if filepath.Base(path) == "END" {
		d.watcher.Remove(filepath.Dir(path))
	}
	if indexed, found := d.waiting.LoadAndDelete(path); found {
		close(indexed.(chan struct{}))
	}
}

func (d *dropBox) upload(w http.ResponseWriter, r *http.Request) {
	path := filepath.Join(r.PathValue("folder"), r.PathValue("name"))
	indexed := make(chan struct{})
	d.waiting.Store(path, indexed)
	harness.Check(os.WriteFile(path, harness.Must(io.ReadAll(r.Body)), 0o600))
	harness.Check(os.Chmod(path, 0o400))
	select {
	case <-indexed:
		fmt.Fprint(w, "indexed")
	case <-r.Context().Done():
	}
}

func main() {
	harness.Drive(script)
	d := &dropBox{watcher: harness.Must(fsnotify.NewWatcher())}
	for _, folder := range folders {
		harness.Check(os.Mkdir(folder, 0o700))
		harness.Check(d.watcher.Add(folder))
	}
	go d.follow()
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /files/{folder}/{name}", d.upload)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		for _, folder := range folders {
			go harness.Send("PUT", fmt.Sprintf("/files/%s/%d.txt", folder, turn), "Dear customer")
		}
	},
	Trigger: func() { harness.Send("PUT", "/files/letters/END", "no more") },
	Symptom: harness.Hang,
}
