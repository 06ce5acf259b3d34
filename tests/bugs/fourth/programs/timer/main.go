// A service that gathers alerts into digests, and sends one when it is full or when alerts pause.
package main

import (
	"log"
	"net/http"
	"time"

	"example.net/services/harness"
)

const (
	digestSize = 10
	pause      = 2 * time.Second
)

type digester struct{ alerts chan string }

func (d digester) gather() {
	var digest []string
	quiet := time.NewTimer(pause)
	for {
		select {
		case alert := <-d.alerts:
			if !quiet.Stop() {
				<-quiet.C
			}
			quiet.Reset(pause)
			if digest = append(digest, alert); len(digest) < digestSize {
				continue
			}
		case <-quiet.C:
		}
		log.Print("digest: ", digest)
		digest = nil
	}
}

func (d digester) raise(_ http.ResponseWriter, r *http.Request) { d.alerts <- r.PathValue("name") }

func main() {
	harness.Drive(script)
	d := digester{make(chan string, 4)}
	go d.gather()
	routes := http.NewServeMux()
	routes.HandleFunc("POST /alerts/{name}", d.raise)
	harness.Serve(routes)
}

var paused bool

var script = harness.Script{
	Usual: func(int) {
		if harness.Triggered() && !paused {
			paused = true
			time.Sleep(pause + time.Second)
		}
		harness.Send("POST", "/alerts/disk-full", "")
	},
	Symptom: harness.Hang,
}
