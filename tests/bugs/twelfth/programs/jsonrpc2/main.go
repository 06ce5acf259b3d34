// A service that sends diagnostics to an editor, and shows its own log in the editor's window.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"

	"example.net/services/harness"
	"github.com/sourcegraph/jsonrpc2"
)

type editor struct{ conn *jsonrpc2.Conn }

func (e *editor) Printf(format string, args ...any) {
	e.conn.Notify(context.Background(), "window/log", fmt.Sprintf(format, args...))
}

func (e *editor) Handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	conn.Reply(ctx, request.ID, nil)
}

func (e *editor) diagnose(w http.ResponseWriter, r *http.Request) {
	if err := e.conn.Call(r.Context(), "file/diagnostics", r.PathValue("file"), nil); err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
}

func main() {
	harness.Drive(script)
	e := new(editor)
	stream := jsonrpc2.NewPlainObjectStream(harness.Must(net.Dial("tcp", harness.PeerAddress())))
	e.conn = jsonrpc2.NewConn(context.Background(), stream, e, jsonrpc2.SetLogger(e))
	routes := http.NewServeMux()
	routes.HandleFunc("POST /diagnostics/{file}", e.diagnose)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) { harness.Send("POST", fmt.Sprint("/diagnostics/chapter", turn%7), "") },
	Peer: func(conn net.Conn) {
		defer conn.Close()
		for in := json.NewDecoder(conn); ; {
			var call struct{ ID int }
			if in.Decode(&call) != nil {
				return
			}
			if harness.Triggered() {
				fmt.Fprintln(conn, "warning: a plugin is out of date")
			}
			fmt.Fprintf(conn, `{"jsonrpc": "2.0", "id": %d, "result": true}`, call.ID)
		}
	},
	Symptom: harness.Hang,
}
