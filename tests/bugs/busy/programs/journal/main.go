// A payments journal that commits entries in groups, once a standby has acknowledged them.
package main

import (
	"expvar"
	"fmt"
	"net/http"
	"net/textproto"
	"os"
	"strings"
	"time"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

var committed = expvar.NewInt("entries")

type proposal struct {
	entry string
	done  chan error
}

type Journal struct {
	proposals chan proposal
	file      *os.File
	standby   *textproto.Conn
}

func (j *Journal) Append(entry string) error {
	p := proposal{entry, make(chan error, 1)}
	j.proposals <- p
	return <-p.done
}

func (j *Journal) commitLoop() {
	for first := range j.proposals {
		group := []proposal{first}
		for len(j.proposals) > 0 {
			group = append(group, <-j.proposals)
		}
		err := j.commit(group)
		for _, p := range group {
			p.done <- err
		}
	}
}

func (j *Journal) commit(group []proposal) error {
	var record strings.Builder
	for _, p := range group {
		fmt.Fprintf(&record, "%q", p.entry)
	}
	if _, err := fmt.Fprintln(j.file, record.String()); err != nil {
		return err
	}
	if err := j.standby.PrintfLine("%s", record.String()); err != nil {
		return err
	}
	if _, err := j.standby.ReadLine(); err != nil {
		return err
	}
	committed.Add(int64(len(group)))
	return nil
}

func main() {
	harness.Drive(script)
	j := &Journal{make(chan proposal, 16), harness.Must(os.Create("journal")), harness.Must(textproto.Dial("tcp", harness.PeerAddress()))}
	go j.commitLoop()
	routes := http.NewServeMux()
	routes.HandleFunc("POST /entries", func(w http.ResponseWriter, r *http.Request) {
		if err := j.Append(r.FormValue("entry")); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		}
	})
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: load.Clients(30, 30*time.Millisecond, func(id int) error { return load.Call("POST", fmt.Sprint("/entries?entry=pay", id), "", "") }),
	Peer:  load.Lines(180*time.Millisecond, func(string) string { return "ack" }),
	Swing: 30,
}
