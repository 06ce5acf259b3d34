// A hot folder that sends scanned pages to a text recogniser.
package main

import (
	"expvar"
	"io"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/fsnotify/fsnotify"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

var recognised = expvar.NewInt("pages")

func watchInbox(watcher *fsnotify.Watcher, pages chan<- string) {
	defer close(pages)
	for {
		select {
		case event, ok := <-watcher.Events:
			if !ok {
				return
			}
			if event.Has(fsnotify.Create) {
				pages <- event.Name
			}
		case err := <-watcher.Errors:
			log.Println("error:", err)
		}
	}
}

func recognise(path string) error {
	page, err := os.Open(path)
	if err != nil {
		return err
	}
	resp, err := http.Post("http://"+harness.PeerAddress(), "image/tiff", page)
	if err != nil {
		return err
	}
	resp.Body.Close()
	recognised.Add(1)
	return os.Remove(path)
}

func upload(_ http.ResponseWriter, r *http.Request) {
	file := harness.Must(os.CreateTemp(".", "scan"))
	harness.Must(io.Copy(file, r.Body))
	harness.Check(file.Close())
	harness.Check(os.Rename(file.Name(), "inbox/"+file.Name()))
}

func main() {
	harness.Drive(script)
	harness.Check(os.Mkdir("inbox", 0o755))
	watcher := harness.Must(fsnotify.NewWatcher())
	defer watcher.Close()
	harness.Check(watcher.Add("inbox"))
	pages := make(chan string)
	go watchInbox(watcher, pages)
	for range 2 {
		go func() {
			for path := range pages {
				if err := recognise(path); err != nil {
					log.Println("error:", err)
				}
			}
		}()
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /scans", upload)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: load.Clients(20, 6*time.Second, func(int) error { return load.Call("POST", "/scans", "II*", "") }),
	Peer:  load.HTTP(func(http.ResponseWriter, *http.Request) { load.About(480 * time.Millisecond) }),
}
