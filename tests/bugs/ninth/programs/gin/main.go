// A service that streams departures to station screens as server-sent events.
package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/gin-gonic/gin"
)

type board struct {
	departures   chan string
	joins, parts chan chan string
}

func (b board) dispatch() {
	screens := map[chan string]bool{}
	for {
		select {
		case screen := <-b.joins:
			screens[screen] = true
		case screen := <-b.parts:
			delete(screens, screen)
		case departure := <-b.departures:
			for screen := range screens {
				screen <- departure
			}
		}
	}
}

func (b board) follow(c *gin.Context) {
	screen := make(chan string)
	b.joins <- screen
	defer b.leave(screen)
	c.Stream(func(io.Writer) bool {
		c.SSEvent("departure", <-screen)
		return true
	})
}

func (b board) leave(screen chan string) { b.parts <- screen }

func (b board) announce(_ http.ResponseWriter, r *http.Request) {
	for _, train := range strings.Fields(string(harness.Must(io.ReadAll(r.Body)))) {
		b.departures <- train
	}
}

func main() {
	harness.Drive(script)
	b := board{make(chan string, 8), make(chan chan string), make(chan chan string)}
	go b.dispatch()
	gin.SetMode(gin.ReleaseMode)
	public := gin.New()
	public.GET("/departures", b.follow)
	listener := harness.Must(net.Listen("tcp", "127.0.0.1:0")) // The streams are no jobs, so they have their own port.
	go public.RunListener(listener)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /departures", b.announce)
	routes.HandleFunc("GET /public", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, listener.Addr()) })
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		if turn == 0 {
			for range 9 {
				go watch(0)
			}
		}
		go harness.Send("POST", "/departures", "Leeds York Hull")
	},
	// Not every screen that leaves loses the race, so six leave.
	Trigger: func() {
		for range 6 {
			go watch(600 * time.Millisecond)
		}
	},
	Symptom: harness.Hang,
}

// watch follows the board for the given time, or for good if that is zero.
func watch(stay time.Duration) {
	screen := http.Client{Timeout: stay}
	if response, err := screen.Get("http://" + outside.Get("/public") + "/departures"); err == nil {
		io.Copy(io.Discard, response.Body)
		response.Body.Close()
	}
}
