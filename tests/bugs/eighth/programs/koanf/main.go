// A service that quotes postage by settings which can be changed while it runs. Their keys ignore case.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/knadh/koanf/v2"
)

var settings = koanf.New(".")

// A patch is a koanf provider.
type patch map[string]any

func (p patch) Read() (map[string]any, error) { return p, nil }
func (p patch) ReadBytes() ([]byte, error)    { return nil, errors.ErrUnsupported }

func mergeLowered(from, into map[string]any) error {
	for key, value := range from {
		lowered := strings.ToLower(key)
		if lowered != key && settings.String("stage") != "live" {
			log.Printf("taking %s as %s", key, lowered)
		}
		into[lowered] = value
	}
	return nil
}

func change(_ http.ResponseWriter, r *http.Request) {
	var p patch
	harness.Check(json.NewDecoder(r.Body).Decode(&p))
	harness.Check(settings.Load(p, nil, koanf.WithMergeFunc(mergeLowered)))
}

func quote(w http.ResponseWriter, _ *http.Request) {
	price := settings.Float64("base") + settings.Float64("fuel")
	time.Sleep(60 * time.Millisecond) // Finding a route.
	fmt.Fprint(w, price)
}

func main() {
	harness.Drive(script)
	harness.Check(settings.Load(patch{"stage": "live", "base": 3.2}, nil))
	routes := http.NewServeMux()
	routes.HandleFunc("PATCH /settings", change)
	routes.HandleFunc("GET /quote", quote)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		go harness.Send("GET", "/quote", "")
		go harness.Send("GET", "/quote", "")
		if turn%6 == 0 {
			go harness.Send("PATCH", "/settings", fmt.Sprintf(`{"fuel": 0.%d}`, turn))
		}
	},
	Trigger: func() { harness.Send("PATCH", "/settings", `{"Base": 3.4}`) },
	Symptom: harness.Hang,
}
