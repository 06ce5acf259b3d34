// A comment service that screens text for banned words.
package main

import (
	"io"
	"net/http"
	"strings"

	"example.net/services/harness"
	mapset "github.com/deckarep/golang-set/v2"
)

var banned = mapset.NewSet("casino", "lottery", "miracle", "pills", "prize", "winner")

func acceptable(text string) bool {
	for word := range banned.Iter() {
		if strings.Contains(text, word) {
			return false
		}
	}
	return true
}

func addComment(w http.ResponseWriter, r *http.Request) {
	if !acceptable(string(harness.Must(io.ReadAll(r.Body)))) {
		http.Error(w, "refused", http.StatusForbidden)
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /comments", addComment)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("POST", "/comments", "well said")
		if harness.Triggered() && turn%2 == 0 {
			harness.Send("POST", "/comments", "claim your lottery prize")
		}
	},
	Symptom: harness.Leak,
}
