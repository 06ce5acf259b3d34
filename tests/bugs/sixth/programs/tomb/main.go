// A service that indexes the lines of an upload, in a goroutine that it starts at the first line.
package main

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"

	"example.net/services/harness"
	"gopkg.in/tomb.v2"
)

type indexer struct {
	life  tomb.Tomb
	lines chan string
	words int
}

func (i *indexer) add(line string) {
	if i.lines == nil {
		i.lines = make(chan string)
		i.life.Go(i.run)
	}
	i.lines <- line
}

func (i *indexer) run() error {
	for {
		select {
		case line := <-i.lines:
			i.words += len(strings.Fields(line))
		case <-i.life.Dying():
			return nil
		}
	}
}

func (i *indexer) stop() error {
	i.life.Kill(nil)
	return i.life.Wait()
}

func upload(w http.ResponseWriter, r *http.Request) {
	var index indexer
	for lines := bufio.NewScanner(r.Body); lines.Scan(); {
		index.add(lines.Text())
	}
	harness.Check(index.stop())
	fmt.Fprint(w, index.words)
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /documents", upload)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/documents", "minutes of the meeting\nnothing was decided\n") },
	Trigger: func() { harness.Send("POST", "/documents", "") },
	Symptom: harness.Hang,
}
