// A service that pushes the frames of a dashboard to browsers over Socket.IO.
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
	socketio "github.com/googollee/go-socket.io"
	"github.com/googollee/go-socket.io/engineio"
	"github.com/gorilla/websocket"
)

const room = "dashboard"

type dashboard struct{ server *socketio.Server }

func welcome(browser socketio.Conn) error {
	browser.Join(room)
	return nil
}

func (d dashboard) push(_ http.ResponseWriter, r *http.Request) {
	d.server.BroadcastToRoom("", room, "frame", string(harness.Must(io.ReadAll(r.Body))))
}

func main() {
	harness.Drive(script)
	d := dashboard{harness.Must(socketio.NewServer(&engineio.Options{PingTimeout: time.Hour}))}
	d.server.OnConnect("/", welcome)
	go d.server.Serve()
	browsers := harness.Must(net.Listen("tcp", "127.0.0.1:0"))
	go http.Serve(browsers, d.server)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /frames", d.push)
	routes.HandleFunc("GET /address", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, browsers.Addr()) })
	harness.Serve(routes)
}

// browse reads frames. A laptop falls asleep at the trigger, with its connection open.
func browse(laptop bool) {
	url := "ws://" + outside.Get("/address") + "/socket.io/?EIO=3&transport=websocket"
	conn, _, err := websocket.DefaultDialer.Dial(url, nil)
	harness.Check(err)
	defer conn.Close()
	conn.UnderlyingConn().(*net.TCPConn).SetReadBuffer(1 << 17)
	for !laptop || !harness.Triggered() {
		if _, _, err := conn.ReadMessage(); err != nil {
			return
		}
	}
	select {}
}

var script = harness.Script{
	Usual: func(turn int) {
		if turn < 3 {
			go browse(turn == 0)
		}
		harness.Send("POST", "/frames", strings.Repeat("0123456789", 50_000))
	},
	Trigger: func() {
		for range time.Tick(4 * time.Second) {
			go browse(false)
		}
	},
	Symptom: harness.Hang,
}
