// A real-time server that allows each user one connection, and drops the older ones.
package main

import (
	"fmt"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/centrifugal/centrifuge"
	"github.com/gorilla/websocket"
)

type lobby struct{ node *centrifuge.Node }

func (l lobby) welcome(client *centrifuge.Client) {
	defer harness.Job()()
	time.Sleep(150 * time.Millisecond) // Loading the user's profile.
	harness.Check(l.node.Disconnect(client.UserID(), centrifuge.WithDisconnectClientWhitelist([]string{client.ID()})))
}

func (l lobby) connect(w http.ResponseWriter, r *http.Request) {
	ctx := centrifuge.SetCredentials(r.Context(), &centrifuge.Credentials{UserID: r.PathValue("user")})
	centrifuge.NewWebsocketHandler(l.node, centrifuge.WebsocketConfig{}).ServeHTTP(w, r.WithContext(ctx))
}

func main() {
	harness.Drive(script)
	l := lobby{harness.Must(centrifuge.New(centrifuge.Config{}))}
	l.node.OnConnect(l.welcome)
	harness.Check(l.node.Run())
	routes := http.NewServeMux()
	routes.HandleFunc("GET /users/{user}/socket", l.connect)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		if turn%2 == 0 {
			go openTab(fmt.Sprint("player", turn/2%3))
		}
	},
	Trigger: func() {
		go openTab("ada")
		openTab("ada")
	},
	Symptom: harness.Hang,
}

// openTab stays connected until the server drops it.
func openTab(user string) {
	conn, _, err := websocket.DefaultDialer.Dial("ws://"+harness.API()+"/users/"+user+"/socket", nil)
	harness.Check(err)
	defer conn.Close()
	err = conn.WriteMessage(websocket.TextMessage, []byte(`{"id":1,"connect":{}}`))
	for err == nil {
		_, _, err = conn.ReadMessage()
	}
}
