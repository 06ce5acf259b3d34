// A cache of exchange rates that renews the pinned ones when they expire.
package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/allegro/bigcache/v3"
)

type rates struct{ cache *bigcache.BigCache }

func (s *rates) load(pair string) []byte {
	rate := fmt.Append(nil, time.Now().Unix()%100)
	harness.Check(s.cache.Set(pair, rate))
	return rate
}

func (s *rates) expired(pair string, _ []byte) {
	if strings.HasPrefix(pair, "pinned-") {
		s.load(pair)
	}
}

func (s *rates) quote(w http.ResponseWriter, r *http.Request) {
	rate, err := s.cache.Get(r.PathValue("pair"))
	if err != nil {
		rate = s.load(r.PathValue("pair"))
	}
	w.Write(rate)
}

func main() {
	harness.Drive(script)
	s := &rates{}
	config := bigcache.Config{Shards: 4, LifeWindow: time.Second, CleanWindow: time.Second, OnRemove: s.expired}
	s.cache = harness.Must(bigcache.New(context.Background(), config))
	routes := http.NewServeMux()
	routes.HandleFunc("GET /rates/{pair}", s.quote)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(turn int) { harness.Send("GET", fmt.Sprint("/rates/pair-", turn%20), "") },
	Trigger: func() { harness.Send("GET", "/rates/pinned-eur", "") },
	Symptom: harness.Hang,
}
