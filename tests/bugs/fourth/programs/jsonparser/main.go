// A service that sorts incoming events by tenant in the background.
package main

import (
	"io"
	"log"
	"net/http"

	"example.net/services/harness"
	"github.com/buger/jsonparser"
)

func sortEvents(events <-chan []byte) {
	for event := range events {
		tenant, err := jsonparser.GetString(event, "tenant")
		log.Print(tenant, err)
	}
}

func main() {
	harness.Drive(script)
	events := make(chan []byte, 64)
	for range 3 {
		go sortEvents(events)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /events", func(_ http.ResponseWriter, r *http.Request) {
		if event, err := io.ReadAll(r.Body); err == nil {
			events <- event
		}
	})
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/events", `{"user":{"name":"ada"},"tenant":"north"}`) },
	Trigger: func() { harness.Send("POST", "/events", `{"user":{"name":""ada"},"place":{"city":"york"}}`) },
	Symptom: harness.Spin,
}
