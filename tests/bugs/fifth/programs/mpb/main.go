// A service that imports columns of numbers, and draws each column's progress in its log.
package main

import (
	"log"
	"net/http"
	"strconv"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/vbauerster/mpb/v8"
)

func importColumn(cells []string, bar *mpb.Bar) {
	for _, cell := range cells {
		if _, err := strconv.Atoi(cell); err != nil {
			log.Print(err)
			return
		}
		time.Sleep(30 * time.Millisecond) // Storing it.
		bar.Increment()
	}
}

func importTable(_ http.ResponseWriter, r *http.Request) {
	progress := mpb.New(mpb.WithOutput(log.Writer()), mpb.WithAutoRefresh())
	for _, column := range r.URL.Query()["column"] {
		cells := strings.Split(column, ",")
		go importColumn(cells, progress.AddBar(int64(len(cells))))
	}
	progress.Wait()
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /imports", importTable)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/imports?column=1,2,3&column=4,5,6", "") },
	Trigger: func() { harness.Send("POST", "/imports?column=1,2,3&column=4,five,6", "") },
	Symptom: harness.Hang,
}
