// A catalogue of APIs. Their descriptions arrive as JSON, and a few clerks decode and file them.
package main

import (
	"fmt"
	"io"
	"net/http"
	"time"

	"example.net/services/harness"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/apipb"
)

type submission struct {
	description []byte
	filed       chan error
}

type catalogue struct{ submissions chan submission }

func (c catalogue) clerk() {
	for s := range c.submissions {
		var api apipb.Api
		err := protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(s.description, &api)
		if err == nil {
			time.Sleep(100 * time.Millisecond) // Filing it.
		}
		s.filed <- err
	}
}

func (c catalogue) submit(w http.ResponseWriter, r *http.Request) {
	s := submission{harness.Must(io.ReadAll(r.Body)), make(chan error, 1)}
	c.submissions <- s
	if err := <-s.filed; err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

func main() {
	harness.Drive(script)
	c := catalogue{make(chan submission)}
	for range 3 {
		go c.clerk()
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /apis", c.submit)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		for _, name := range []string{"billing", "search"} {
			go harness.Send("POST", "/apis", fmt.Sprintf(`{"name": %q, "version": "1.%d", "owner": {"team": 4}}`, name, turn))
		}
	},
	Trigger: func() { harness.Send("POST", "/apis", `{"name": "maps", "owner": }`) },
	Symptom: harness.Spin,
}
