// A session service whose expiry an operator can suspend.
package main

import (
	"fmt"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/jellydator/ttlcache/v3"
)

type sessions struct {
	cache *ttlcache.Cache[string, time.Time]
}

func (s sessions) touch(_ http.ResponseWriter, r *http.Request) {
	s.cache.Set(r.PathValue("id"), time.Now(), ttlcache.DefaultTTL)
}

func (s sessions) suspendExpiry(http.ResponseWriter, *http.Request) { s.cache.Stop() }

func (s sessions) close() {
	s.cache.Stop()
	s.cache.DeleteAll()
}

func main() {
	harness.Drive(script)
	s := sessions{ttlcache.New(ttlcache.WithTTL[string, time.Time](3 * time.Second))}
	go s.cache.Start()
	defer s.close()
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /sessions/{id}", s.touch)
	routes.HandleFunc("POST /maintenance", s.suspendExpiry)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) { harness.Send("PUT", fmt.Sprint("/sessions/", turn), "") },
	Trigger: func() {
		harness.Send("POST", "/maintenance", "")
		harness.Terminate()
	},
	Symptom: harness.Hang,
}
