// A service that counts the matches of a pattern in a text, for an editor's search box.
package main

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"example.net/services/harness"
	"github.com/dlclark/regexp2"
)

func countMatches(w http.ResponseWriter, r *http.Request) {
	pattern, err := regexp2.Compile(r.URL.Query().Get("pattern"), regexp2.None)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	pattern.MatchTimeout = time.Second
	time.Sleep(40 * time.Millisecond) // Checking the licence.
	count := 0
	match, err := pattern.FindStringMatch(string(harness.Must(io.ReadAll(r.Body))))
	for ; err == nil && match != nil; match, err = pattern.FindNextMatch(match) {
		count++
	}
	fmt.Fprint(w, count)
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /count", countMatches)
	harness.Serve(routes)
}

func search(pattern, text string) {
	harness.Send("POST", "/count?pattern="+url.QueryEscape(pattern), text)
}

var script = harness.Script{
	Usual: func(int) {
		go search(`\b(\w+) \1\b`, "it was the the best of of times")
		go search(`(?<=\$)\d+`, "from $40 down to $25")
	},
	Trigger: func() { search(`((?:7*)+?(?:.*)+?)?`, "7b") },
	Symptom: harness.Spin,
}
