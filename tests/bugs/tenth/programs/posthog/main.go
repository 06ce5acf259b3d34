// A service that picks a layout by a feature flag, and reloads the flags when told that they changed.
package main

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/posthog/posthog-go"
)

type site struct{ flags posthog.Client }

func (s site) home(w http.ResponseWriter, r *http.Request) {
	wide, _ := s.flags.IsFeatureEnabled(posthog.FeatureFlagPayload{
		Key: "wide", DistinctId: r.FormValue("user"), OnlyEvaluateLocally: true,
	})
	fmt.Fprint(w, "wide: ", wide)
}

func (s site) flagsChanged(http.ResponseWriter, *http.Request) {
	harness.Check(s.flags.ReloadFeatureFlags())
}

func main() {
	harness.Drive(script)
	s := site{harness.Must(posthog.NewWithConfig("project", posthog.Config{
		Endpoint:                           "http://" + harness.PeerAddress(),
		PersonalApiKey:                     "none",
		DefaultFeatureFlagsPollingInterval: 2 * time.Second,
	}))}
	harness.Must(s.flags.GetFeatureFlags())
	routes := http.NewServeMux()
	routes.HandleFunc("GET /home", s.home)
	routes.HandleFunc("POST /flags-changed", s.flagsChanged)
	harness.Serve(routes)
}

var failNext atomic.Bool

var script = harness.Script{
	Usual: func(turn int) {
		if turn > 0 {
			harness.Send("GET", fmt.Sprint("/home?user=", turn%20), "")
		}
		if turn%16 == 3 {
			go harness.Send("POST", "/flags-changed", "")
		}
	},
	Trigger: func() { failNext.Store(true) },
	Peer: outside.HTTP(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "feature_flag") && failNext.Swap(false) {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		fmt.Fprint(w, `{"flags": [{"key": "wide", "active": true, "filters": {"groups": [{"rollout_percentage": 50}]}}]}`)
	}),
	Symptom: harness.Hang,
}
