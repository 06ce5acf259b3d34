// A schema registry that checks the syntax of each upload.
package main

import (
	"net/http"
	"strings"

	"example.net/services/harness"
	"github.com/emicklei/proto"
)

func register(w http.ResponseWriter, r *http.Request) {
	if _, err := proto.NewParser(r.Body).Parse(); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /schemas", register)
	harness.Serve(routes)
}

const schema = `syntax = "proto3"; message Parcel { string id = 1; } service Post { rpc Track(Parcel) returns (Parcel) {}}`

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/schemas", schema) },
	Trigger: func() { harness.Send("POST", "/schemas", strings.TrimRight(schema, "}")) },
	Symptom: harness.Spin,
}
