// A feed reader that refreshes each feed on a schedule, and never twice at once.
package main

import (
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"example.net/services/harness"
	"github.com/go-co-op/gocron"
)

var feeds = []string{"news", "sport", "weather", "travel", "science", "arts"}

type reader struct {
	scheduler *gocron.Scheduler
	jobs      map[string]*gocron.Job
	headlines sync.Map
}

func (r *reader) refresh(feed string) {
	conn := harness.Must(net.Dial("tcp", harness.PeerAddress()))
	defer conn.Close()
	var headline string
	fmt.Fscan(conn, &headline)
	r.headlines.Store(feed, headline)
}

func main() {
	harness.Drive(script)
	r := &reader{scheduler: gocron.NewScheduler(time.UTC), jobs: map[string]*gocron.Job{}}
	r.scheduler.SingletonModeAll()
	for i, feed := range feeds {
		every := time.Duration(700+200*i) * time.Millisecond
		r.jobs[feed] = harness.Must(r.scheduler.Every(every).Do(r.refresh, feed))
	}
	r.scheduler.StartAsync()
	defer r.scheduler.Stop()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /feeds/{feed}", func(w http.ResponseWriter, request *http.Request) {
		headline, _ := r.headlines.Load(request.PathValue("feed"))
		fmt.Fprint(w, headline)
	})
	routes.HandleFunc("DELETE /feeds/{feed}", func(_ http.ResponseWriter, request *http.Request) {
		harness.Check(r.scheduler.RemoveByID(r.jobs[request.PathValue("feed")]))
	})
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) { harness.Send("GET", "/feeds/"+feeds[turn%len(feeds)], "") },
	Trigger: func() {
		harness.Send("DELETE", "/feeds/travel", "")
		time.Sleep(time.Second)
		harness.Terminate()
	},
	Peer: func(conn net.Conn) {
		defer conn.Close()
		time.Sleep(200 * time.Millisecond)
		fmt.Fprintln(conn, "headline")
	},
	Symptom: harness.Hang,
}
