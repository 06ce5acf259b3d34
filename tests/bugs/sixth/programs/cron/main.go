// A service that copies each warehouse's stock level every second, one copy at a time.
package main

import (
	"fmt"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"example.net/services/harness"
	"github.com/robfig/cron/v3"
)

var levels sync.Map

type warehouse string

func (w warehouse) Run() {
	conn := harness.Must(net.Dial("tcp", harness.PeerAddress()))
	defer conn.Close()
	conn.SetDeadline(time.Now().Add(10 * time.Second))
	var level int
	if _, err := fmt.Fscan(conn, &level); err != nil {
		log.Print(err)
		return
	}
	levels.Store(string(w), level)
}

func main() {
	harness.Drive(script)
	schedule := cron.New(cron.WithChain(cron.DelayIfStillRunning(cron.DiscardLogger)))
	for _, name := range []warehouse{"north", "south", "east", "west"} {
		harness.Must(schedule.AddJob("@every 1s", name))
	}
	schedule.Start()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /stock/{warehouse}", func(w http.ResponseWriter, r *http.Request) {
		level, _ := levels.Load(r.PathValue("warehouse"))
		fmt.Fprint(w, level)
	})
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("GET", "/stock/north", "") },
	Peer: func(conn net.Conn) {
		defer conn.Close()
		delay := 300 * time.Millisecond
		if harness.Triggered() {
			delay = 3300 * time.Millisecond
		}
		time.Sleep(delay)
		fmt.Fprintln(conn, 120)
	},
	Symptom: harness.Leak,
}
