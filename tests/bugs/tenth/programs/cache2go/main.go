// A service that keeps sign-in sessions in a cache, and can end all of one user's.
package main

import (
	"fmt"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/muesli/cache2go"
)

type sessions struct{ table *cache2go.CacheTable }

func (s sessions) open(_ http.ResponseWriter, r *http.Request) {
	s.table.Add(r.PathValue("token"), 20*time.Second, r.FormValue("user"))
}

func (s sessions) check(w http.ResponseWriter, r *http.Request) {
	item, err := s.table.Value(r.PathValue("token"))
	if err != nil {
		http.Error(w, "unknown session", http.StatusUnauthorized)
		return
	}
	fmt.Fprint(w, item.Data())
}

func (s sessions) revoke(_ http.ResponseWriter, r *http.Request) {
	s.table.Foreach(func(token any, item *cache2go.CacheItem) {
		if item.Data() == r.PathValue("user") {
			s.table.Delete(token)
		}
	})
}

func main() {
	harness.Drive(script)
	s := sessions{cache2go.Cache("sessions")}
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /sessions/{token}", s.open)
	routes.HandleFunc("GET /sessions/{token}", s.check)
	routes.HandleFunc("DELETE /users/{user}/sessions", s.revoke)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("PUT", fmt.Sprintf("/sessions/%d?user=u%d", turn, turn%3), "")
		harness.Send("GET", fmt.Sprintf("/sessions/%d", turn), "")
		if turn%8 == 4 {
			harness.Send("DELETE", "/users/departed/sessions", "")
		}
	},
	Trigger: func() { harness.Send("DELETE", "/users/u1/sessions", "") },
	Symptom: harness.Hang,
}
