// A service that counts a query's matches in a catalogue.
package main

import (
	"fmt"
	"net/http"
	"strings"

	"example.net/services/harness"
	"github.com/antchfx/xmlquery"
	"github.com/antchfx/xpath"
)

var catalogue = harness.Must(xmlquery.Parse(strings.NewReader(
	"<books><book><price>12</price></book><book><price>45</price></book></books>")))

func countMatches(w http.ResponseWriter, r *http.Request) {
	query, err := xpath.Compile(r.FormValue("query"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	count := 0
	for matches := query.Select(xmlquery.CreateXPathNavigator(catalogue)); matches.MoveNext(); {
		count++
	}
	fmt.Fprint(w, count)
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /count", countMatches)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("GET", "/count?query=//book[price>30]", "") },
	Trigger: func() { harness.Send("GET", "/count?query=1>0", "") },
	Symptom: harness.Spin,
}
