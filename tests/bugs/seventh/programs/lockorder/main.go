// A controller of load-balanced services. A service is forgotten when its last backend leaves.
package main

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"example.net/services/harness"
)

type service struct {
	mu       sync.Mutex
	backends map[string]bool
}

type controller struct {
	mu       sync.Mutex
	services map[string]*service
}

func programBalancer() { time.Sleep(30 * time.Millisecond) }

func (c *controller) find(name string) *service {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.services[name] == nil {
		c.services[name] = &service{backends: map[string]bool{}}
	}
	return c.services[name]
}

func (c *controller) forget(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.services, name)
}

func (c *controller) addBackend(_ http.ResponseWriter, r *http.Request) {
	s := c.find(r.PathValue("service"))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.backends[r.PathValue("backend")] = true
	programBalancer()
}

func (c *controller) removeBackend(_ http.ResponseWriter, r *http.Request) {
	s := c.find(r.PathValue("service"))
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.backends, r.PathValue("backend"))
	programBalancer()
	if len(s.backends) == 0 {
		c.forget(r.PathValue("service"))
	}
}

func (c *controller) list(w http.ResponseWriter, _ *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, s := range c.services {
		s.mu.Lock()
		fmt.Fprintln(w, name, len(s.backends))
		s.mu.Unlock()
	}
}

func main() {
	harness.Drive(script)
	c := &controller{services: map[string]*service{}}
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /services/{service}/{backend}", c.addBackend)
	routes.HandleFunc("DELETE /services/{service}/{backend}", c.removeBackend)
	routes.HandleFunc("GET /services", c.list)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("PUT", fmt.Sprint("/services/web/", turn), "")
		go harness.Send("DELETE", fmt.Sprint("/services/web/", turn-3), "")
		if harness.Triggered() {
			harness.Send("PUT", "/services/batch/only", "")
			go harness.Send("DELETE", "/services/batch/only", "")
		}
		time.Sleep(10 * time.Millisecond)
		harness.Send("GET", "/services", "")
	},
	Symptom: harness.Hang,
}
