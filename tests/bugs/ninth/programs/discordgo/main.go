// A service that shows the song on air as the status of a chat bot.
package main

import (
	"fmt"
	"net/http"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"
)

type station struct{ bot *discordgo.Session }

func (s station) nowPlaying(w http.ResponseWriter, r *http.Request) {
	if err := s.bot.UpdateListeningStatus(r.PathValue("song")); err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
}

func main() {
	harness.Drive(script)
	discordgo.EndpointGateway = "http://" + harness.PeerAddress() + "/gateway"
	s := station{harness.Must(discordgo.New("Bot radio"))}
	harness.Check(s.bot.Open())
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /playing/{song}", s.nowPlaying)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		if turn%2 == 0 {
			go harness.Send("PUT", fmt.Sprint("/playing/track", turn), "")
		}
	},
	Peer:    outside.HTTP(playGateway),
	Symptom: harness.Hang,
}

func playGateway(w http.ResponseWriter, r *http.Request) {
	const heartbeat, identify, resume = 1, 2, 6
	if !websocket.IsWebSocketUpgrade(r) {
		fmt.Fprintf(w, `{"url": "ws://%s"}`, r.Host)
		return
	}
	conn := harness.Must(new(websocket.Upgrader).Upgrade(w, r, nil))
	defer conn.Close()
	say := func(text string) { conn.WriteMessage(websocket.TextMessage, []byte(text)) }
	say(`{"op": 10, "d": {"heartbeat_interval": 4000}}`)
	for draining := harness.Triggered(); draining || !harness.Triggered(); {
		var message struct{ Op int }
		if conn.ReadJSON(&message) != nil {
			return
		}
		time.Sleep(20 * time.Millisecond)
		switch {
		case message.Op == heartbeat:
			say(`{"op": 11}`)
		case message.Op == resume && draining:
			say(`{"op": 7}`) // Asks the bot to reconnect.
		case message.Op == identify:
			say(`{"op": 0, "s": 1, "t": "READY", "d": {"session_id": "one", "user": {"id": "1"}}}`)
		}
	}
}
