// A service that serves the prices in a file, and reloads them when it changes. It can move to another price list.
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"sync"

	"example.net/services/harness"
	"github.com/fsnotify/fsnotify"
)

type priceList struct {
	mu      sync.Mutex
	path    string
	prices  []byte
	watcher *fsnotify.Watcher
}

func (p *priceList) use(path string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.watcher != nil {
		p.watcher.Close()
	}
	harness.Check(os.WriteFile(path, p.prices, 0o600))
	p.path, p.watcher = path, harness.Must(fsnotify.NewWatcher())
	harness.Check(p.watcher.Add(path))
	go p.follow(p.watcher)
}

func (p *priceList) follow(watcher *fsnotify.Watcher) {
	for {
		select {
		case event := <-watcher.Events:
			if event.Op&fsnotify.Write != 0 {
				p.reload()
			}
		case err := <-watcher.Errors:
			if err != nil {
				log.Print(err)
			}
		}
	}
}

func (p *priceList) reload() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.prices = harness.Must(os.ReadFile(p.path))
}

func (p *priceList) edit(_ http.ResponseWriter, r *http.Request) {
	prices := harness.Must(io.ReadAll(r.Body))
	p.mu.Lock()
	defer p.mu.Unlock()
	harness.Check(os.WriteFile(p.path, prices, 0o600))
}

func (p *priceList) show(w http.ResponseWriter, _ *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w.Write(p.prices)
}

func main() {
	harness.Drive(script)
	p := &priceList{}
	p.use("spring")
	routes := http.NewServeMux()
	routes.HandleFunc("GET /prices", p.show)
	routes.HandleFunc("PUT /prices", p.edit)
	routes.HandleFunc("POST /lists/{name}", func(_ http.ResponseWriter, r *http.Request) { p.use(r.PathValue("name")) })
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("PUT", "/prices", fmt.Sprintln("tea", 200+turn))
		harness.Send("GET", "/prices", "")
	},
	Trigger: func() { harness.Send("POST", "/lists/summer", "") },
	Symptom: harness.Spin,
}
