// A service that puts seats on hold in a lock-free map, and releases them on request.
package main

import (
	"fmt"
	"net/http"
	"strconv"

	"example.net/services/harness"
	"github.com/cornelk/hashmap"
)

type theatre struct{ holds *hashmap.Map[int, string] }

func seat(r *http.Request) int { return harness.Must(strconv.Atoi(r.PathValue("seat"))) }

func (t theatre) hold(w http.ResponseWriter, r *http.Request) {
	holder, _ := t.holds.GetOrInsert(seat(r), r.FormValue("for"))
	fmt.Fprintln(w, "held for", holder)
}

func (t theatre) release(_ http.ResponseWriter, r *http.Request) { t.holds.Del(seat(r)) }

func (t theatre) count(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, t.holds.Len()) }

func main() {
	harness.Drive(script)
	t := theatre{hashmap.New[int, string]()}
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /holds/{seat}", t.hold)
	routes.HandleFunc("DELETE /holds/{seat}", t.release)
	routes.HandleFunc("GET /holds", t.count)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		if turn == 0 {
			harness.Send("PUT", "/holds/14?for=ana", "")
			harness.Send("DELETE", "/holds/14", "")
		}
		harness.Send("GET", "/holds", "")
	},
	Trigger: func() { harness.Send("PUT", "/holds/14?for=bo", "") },
	Symptom: harness.Spin,
}
