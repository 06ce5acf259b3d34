// A camera service that pushes frames to its viewers.
package main

import (
	"net/http"
	"sync"
	"time"

	"example.net/services/harness"
	"github.com/gorilla/websocket"
)

var viewers sync.Map

func watch(w http.ResponseWriter, r *http.Request) {
	if conn, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
		viewers.Store(conn, nil)
		go attend(conn)
	}
}

func attend(conn *websocket.Conn) {
	defer conn.Close()
	defer viewers.Delete(conn)
	for {
		if _, _, err := conn.ReadMessage(); err != nil {
			return
		}
	}
}

func stream() {
	frame := make([]byte, 256<<10)
	for range time.Tick(200 * time.Millisecond) {
		done := harness.Job()
		for conn := range viewers.Range {
			conn.(*websocket.Conn).WriteMessage(websocket.BinaryMessage, frame)
		}
		done()
	}
}

func main() {
	harness.Drive(script)
	go stream()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /watch", watch)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		if turn < 3 {
			go viewer(turn == 0)
		}
	},
	Symptom: harness.Hang,
}

// A viewer that dozes stops reading once triggered, and keeps its connection.
func viewer(dozes bool) {
	conn, _, err := websocket.DefaultDialer.Dial("ws://"+harness.API()+"/watch", nil)
	harness.Check(err)
	defer conn.Close()
	for err == nil {
		if dozes && harness.Triggered() {
			time.Sleep(time.Hour)
		}
		_, _, err = conn.ReadMessage()
	}
}
