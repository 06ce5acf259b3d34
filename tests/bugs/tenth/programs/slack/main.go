// A service that runs a chat bot in each of its customers' workspaces.
package main

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/gorilla/websocket"
	"github.com/nlopes/slack"
)

var bots sync.Map

type bot struct {
	rtm      *slack.RTM
	messages atomic.Int64
	finished chan struct{}
}

func (b *bot) listen() {
	defer close(b.finished)
	for event := range b.rtm.IncomingEvents {
		if _, isMessage := event.Data.(*slack.MessageEvent); isMessage {
			b.messages.Add(1)
		}
	}
}

// stop returns once every message received is counted.
func (b *bot) stop() {
	b.rtm.Disconnect()
	<-b.finished
}

func install(workspace string) {
	api := slack.New(workspace, slack.OptionAPIURL("http://"+harness.PeerAddress()+"/"))
	b := &bot{rtm: api.NewRTM(), finished: make(chan struct{})}
	bots.Store(workspace, b)
	go b.rtm.ManageConnection()
	go b.listen()
}

func uninstall(_ http.ResponseWriter, r *http.Request) {
	if b, known := bots.LoadAndDelete(r.PathValue("workspace")); known {
		b.(*bot).stop()
	}
}

func count(w http.ResponseWriter, r *http.Request) {
	if b, known := bots.Load(r.PathValue("workspace")); known {
		fmt.Fprint(w, b.(*bot).messages.Load())
	}
}

func main() {
	harness.Drive(script)
	for _, workspace := range []string{"bakery", "dairy", "mill", "orchard"} {
		install(workspace)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /bots/{workspace}", count)
	routes.HandleFunc("DELETE /bots/{workspace}", uninstall)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("GET", "/bots/dairy", "") },
	Trigger: func() { harness.Send("DELETE", "/bots/mill", "") },
	Peer:    outside.HTTP(playWorkspace),
	Symptom: harness.Hang,
}

func playWorkspace(w http.ResponseWriter, r *http.Request) {
	if !websocket.IsWebSocketUpgrade(r) {
		fmt.Fprintf(w, `{"ok": true, "url": "ws://%s/socket"}`, r.Host)
		return
	}
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	conn := harness.Must(upgrader.Upgrade(w, r, nil))
	defer conn.Close()
	for conn.WriteJSON(map[string]string{"type": "message", "text": "morning"}) == nil {
		time.Sleep(900 * time.Millisecond)
	}
}
