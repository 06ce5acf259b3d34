// A service that tells long-polling clients the next score.
package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/dustin/go-broadcast"
)

type scoreboard struct{ scores broadcast.Broadcaster }

func (s scoreboard) next(w http.ResponseWriter, _ *http.Request) {
	updates := make(chan any, 1)
	s.scores.Register(updates)
	defer s.scores.Unregister(updates)
	select {
	case score := <-updates:
		fmt.Fprint(w, score)
		http.NewResponseController(w).Flush()
	case <-time.After(600 * time.Millisecond):
	}
}

func (s scoreboard) post(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	for _, score := range strings.Fields(string(body)) {
		s.scores.Submit(score)
	}
}

func main() {
	harness.Drive(script)
	board := scoreboard{broadcast.NewBroadcaster(16)}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /scores/next", board.next)
	routes.HandleFunc("POST /scores", board.post)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) {
		scores := "1:0"
		if harness.Triggered() {
			scores = "1:0 1:1 2:1 3:1 3:2 3:3"
		}
		harness.Send("POST", "/scores", scores)
		for range 2 {
			go harness.Send("GET", "/scores/next", "")
		}
	},
	Symptom: harness.Hang,
}
