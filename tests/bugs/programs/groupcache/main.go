// A profile service with a read-through cache.
package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/mailgun/groupcache/v2"
)

var profiles = groupcache.NewGroup("profiles", 1<<20, groupcache.GetterFunc(loadProfile))

func loadProfile(_ context.Context, address string, into groupcache.Sink) error {
	time.Sleep(30 * time.Millisecond)
	parts := strings.Split(address, "@")
	return into.SetString(parts[0]+" of "+parts[1], time.Now().Add(time.Second))
}

func showProfile(w http.ResponseWriter, r *http.Request) {
	var profile string
	harness.Check(profiles.Get(r.Context(), r.PathValue("address"), groupcache.StringSink(&profile)))
	fmt.Fprint(w, profile)
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /profiles/{address}", showProfile)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) { harness.Send("GET", fmt.Sprintf("/profiles/user%d@example.net", turn%7), "") },
	Trigger: func() {
		for range time.Tick(2 * time.Second) {
			harness.Send("GET", "/profiles/admin", "")
		}
	},
	Symptom: harness.Hang,
}
