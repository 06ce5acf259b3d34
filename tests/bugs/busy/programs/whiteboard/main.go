// A shared whiteboard with a hub, and two pumps for each participant.
package main

import (
	"expvar"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/gorilla/websocket"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

var strokes = expvar.NewInt("strokes")

type Hub struct {
	join, leave chan chan []byte
	broadcast   chan []byte
}

func (h *Hub) run() {
	members := map[chan []byte]bool{}
	for {
		select {
		case send := <-h.join:
			members[send] = true
		case send := <-h.leave:
			delete(members, send)
			close(send)
		case stroke := <-h.broadcast:
			strokes.Add(1)
			for send := range members {
				select {
				case send <- stroke:
				default:
				}
			}
		}
	}
}

func writePump(ws *websocket.Conn, send <-chan []byte) {
	defer ws.Close()
	for stroke := range send {
		ws.SetWriteDeadline(time.Now().Add(10 * time.Second))
		if ws.WriteMessage(websocket.TextMessage, stroke) != nil {
			return
		}
	}
}

func (h *Hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ws, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	send := make(chan []byte, 64)
	h.join <- send
	defer func() { h.leave <- send }()
	go writePump(ws, send)
	for {
		_, stroke, err := ws.ReadMessage()
		if err != nil {
			return
		}
		h.broadcast <- stroke
	}
}

func main() {
	harness.Drive(script)
	hub := &Hub{make(chan chan []byte), make(chan chan []byte), make(chan []byte)}
	go hub.run()
	routes := http.NewServeMux()
	routes.Handle("GET /board", hub)
	harness.Serve(routes)
}

var script = harness.Script{LongJobs: true, Usual: load.Clients(30, 500*time.Millisecond, func(id int) error {
	ws, _, err := websocket.DefaultDialer.Dial("ws://"+harness.API()+"/board", nil)
	if err != nil {
		return err
	}
	defer ws.Close()
	for n := range 60 + rand.N(900) {
		if n == 0 || id < 3 {
			ws.WriteMessage(websocket.TextMessage, []byte("M10 10 L20 20"))
		}
		ws.SetReadDeadline(time.Now().Add(10 * time.Second))
		if _, _, err := ws.ReadMessage(); err != nil {
			return err
		}
		if id < 3 {
			return nil // A guest draws one stroke and goes.
		}
	}
	return nil
})}
