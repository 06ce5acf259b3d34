// A search service that queues all hits and answers with the first page.
package main

import (
	"fmt"
	"net/http"
	"strconv"

	"example.net/services/harness"
	"golang.design/x/chann"
)

const (
	documents = 1000
	pageSize  = 10
)

func findMultiples(of int) <-chan int {
	hits := chann.New[int]()
	defer hits.Close()
	for document := of; document <= documents; document += of {
		hits.In() <- document
	}
	return hits.Out()
}

func search(w http.ResponseWriter, r *http.Request) {
	term, _ := strconv.Atoi(r.FormValue("term"))
	shown := 0
	for hit := range findMultiples(max(term, 1)) {
		fmt.Fprintln(w, hit)
		if shown++; shown == pageSize {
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
	Usual:   func(turn int) { harness.Send("GET", fmt.Sprint("/search?term=", 70+turn%100), "") },
	Trigger: func() { harness.Send("GET", "/search?term=2", "") },
	Symptom: harness.Spin,
}
