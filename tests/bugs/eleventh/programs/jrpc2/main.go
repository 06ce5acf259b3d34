// A service that checks an editor's files as they are saved, and asks the editor for its settings each time.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/creachadair/jrpc2"
	"github.com/creachadair/jrpc2/channel"
	"github.com/creachadair/jrpc2/handler"
)

func checkFile(ctx context.Context, names []string) error {
	defer harness.Job()()
	settings, err := jrpc2.ServerFromContext(ctx).Callback(ctx, "settings", names)
	if err == nil {
		log.Print("checked ", names, " with ", settings.ResultString())
	}
	return err
}

func status(context.Context) (string, error) { return "ready", nil }

func main() {
	harness.Drive(script)
	editor := harness.Must(net.Dial("tcp", harness.PeerAddress()))
	methods := handler.Map{"saved": handler.New(checkFile), "status": handler.New(status)}
	jrpc2.NewServer(methods, &jrpc2.ServerOptions{AllowPush: true, Concurrency: 4}).Start(channel.Line(editor, editor))
	harness.Serve(http.NewServeMux())
}

var script = harness.Script{
	Peer: func(conn net.Conn) {
		defer conn.Close()
		const askStatus = `{"jsonrpc":"2.0","id":"s%d","method":"status"}` + "\n"
		lines := bufio.NewScanner(conn)
		for turn := 0; ; turn++ {
			fmt.Fprintln(conn, `{"jsonrpc":"2.0","method":"saved","params":["notes.txt"]}`)
			var question struct{ ID json.RawMessage }
			if !lines.Scan() {
				return
			}
			harness.Check(json.Unmarshal(lines.Bytes(), &question))
			answer := fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":"strict"}`+"\n", question.ID)
			time.Sleep(30 * time.Millisecond)
			if harness.Triggered() {
				fmt.Fprintf(conn, askStatus+"%s", turn, answer)
			} else {
				fmt.Fprintf(conn, "%s"+askStatus, answer, turn)
			}
			lines.Scan()
			time.Sleep(300 * time.Millisecond)
		}
	},
	Symptom: harness.Hang,
}
