// An exporter that streams rows through a ring buffer, and can cut an export short for a preview.
package main

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"example.net/services/harness"
	"github.com/smallnest/ringbuffer"
)

func writeRows(ring *ringbuffer.RingBuffer) {
	defer ring.CloseWriter()
	for row := range 2000 {
		if _, err := fmt.Fprintf(ring, "%d,paid,9.99\n", row); err != nil {
			return
		}
	}
}

func export(w http.ResponseWriter, r *http.Request) {
	ring := ringbuffer.New(4096).SetBlocking(true)
	var producer sync.WaitGroup
	producer.Add(1)
	go func() {
		defer producer.Done()
		writeRows(ring)
	}()
	if preview, err := strconv.ParseInt(r.FormValue("preview"), 10, 64); err == nil {
		io.CopyN(w, ring, preview)
		recordPreview()
	} else {
		io.Copy(w, ring)
	}
	ring.CloseWriter()
	producer.Wait()
}

func recordPreview() { time.Sleep(50 * time.Millisecond) }

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /export", export)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("GET", "/export", "") },
	Trigger: func() {
		for range 2 {
			harness.Send("GET", "/export?preview=500", "")
		}
	},
	Symptom: harness.Hang,
}
