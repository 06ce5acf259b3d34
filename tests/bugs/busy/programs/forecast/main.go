// A weather API that caches a slow model and merges concurrent misses.
package main

import (
	"expvar"
	"io"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

var served = expvar.NewInt("forecasts")

type entry struct {
	text    string
	expires time.Time
}

type forecaster struct {
	mu     sync.RWMutex
	cache  map[string]entry
	flight singleflight.Group
	model  http.Client
}

func (f *forecaster) lookup(city string) (string, error) {
	f.mu.RLock()
	e := f.cache[city]
	f.mu.RUnlock()
	if time.Now().Before(e.expires) {
		return e.text, nil
	}
	text, err, _ := f.flight.Do(city, func() (any, error) { return f.refresh(city) })
	return text.(string), err
}

func (f *forecaster) refresh(city string) (string, error) {
	resp, err := f.model.Get("http://" + harness.PeerAddress() + "/" + city)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err == nil {
		f.mu.Lock()
		f.cache[city] = entry{string(text), time.Now().Add(time.Second)}
		f.mu.Unlock()
	}
	return string(text), err
}

func main() {
	harness.Drive(script)
	f := &forecaster{cache: map[string]entry{}, model: http.Client{Timeout: 10 * time.Second}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /forecast/{city}", func(w http.ResponseWriter, r *http.Request) {
		text, err := f.lookup(r.PathValue("city"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		served.Add(1)
		io.WriteString(w, text)
	})
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: load.Clients(36, 400*time.Millisecond, func(id int) error {
		return load.Call("GET", "/forecast/"+[]string{"oslo", "lima", "pune"}[id%3], "", "rain")
	}),
	Peer: load.HTTP(func(w http.ResponseWriter, _ *http.Request) {
		load.About(1200 * time.Millisecond)
		io.WriteString(w, "rain")
	}),
	Swing: 45,
}
