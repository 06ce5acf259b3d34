// A service that lists everyone in a nested group, and shares the work among requests for the same group.
package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"example.net/services/harness"
	"golang.org/x/sync/singleflight"
)

type directory struct {
	groups  sync.Map
	flights singleflight.Group
}

func (d *directory) resolve(name string) []string {
	people, _, _ := d.flights.Do(name, func() (any, error) { return d.flatten(name), nil })
	return people.([]string)
}

func (d *directory) flatten(name string) (people []string) {
	members, isGroup := d.groups.Load(name)
	if !isGroup {
		return []string{name}
	}
	for _, member := range members.([]string) {
		people = append(people, d.resolve(member)...)
	}
	return people
}

func (d *directory) define(_ http.ResponseWriter, r *http.Request) {
	d.groups.Store(r.PathValue("group"), strings.Fields(string(harness.Must(io.ReadAll(r.Body)))))
}

func (d *directory) list(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintln(w, d.resolve(r.PathValue("group")))
}

func main() {
	harness.Drive(script)
	d := new(directory)
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /groups/{group}", d.define)
	routes.HandleFunc("GET /groups/{group}", d.list)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		if turn == 0 {
			harness.Send("PUT", "/groups/staff", "ana engineers")
			harness.Send("PUT", "/groups/engineers", "bo oncall")
			harness.Send("PUT", "/groups/oncall", "cy")
			harness.Send("PUT", "/groups/guests", "di")
		}
		harness.Send("GET", "/groups/staff", "")
		harness.Send("GET", "/groups/guests", "")
	},
	Trigger: func() { harness.Send("PUT", "/groups/oncall", "cy staff") },
	Symptom: harness.Hang,
}
