// A service that searches its shelves side by side, and gathers the matches in an unbounded channel.
package main

import (
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"example.net/services/harness"
	"github.com/eapache/channels"
)

func searchShelves(word string, matches *channels.InfiniteChannel) {
	defer matches.Close()
	var shelves sync.WaitGroup
	for shelf := range 3 {
		shelves.Add(1)
		go func() {
			defer shelves.Done()
			for row := range 4 {
				time.Sleep(10 * time.Millisecond)
				matches.In() <- fmt.Sprint(word, " on shelf ", shelf, ", row ", row)
			}
		}()
	}
	shelves.Wait()
}

func search(w http.ResponseWriter, r *http.Request) {
	left := harness.Must(strconv.Atoi(r.FormValue("limit")))
	matches := channels.NewInfiniteChannel()
	go searchShelves(r.FormValue("word"), matches)
	for match := range matches.Out() {
		fmt.Fprintln(w, match)
		if left--; left == 0 {
			return
		}
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /search", search)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("GET", "/search?word=atlas&limit=50", "")
		if harness.Triggered() && turn%2 == 0 {
			harness.Send("GET", "/search?word=atlas&limit=5", "")
		}
	},
	Symptom: harness.Leak,
	Swing:   5,
}
