// A service with an SSH console, which draws a bar of the stock to the width of the terminal.
package main

import (
	"crypto/ed25519"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/gliderlabs/ssh"
	wire "golang.org/x/crypto/ssh"
)

func drawStock(session ssh.Session) {
	_, sizes, _ := session.Pty()
	for shown := time.After(400 * time.Millisecond); ; {
		select {
		case size := <-sizes:
			fmt.Fprintln(session, strings.Repeat("#", size.Width/2))
		case <-shown:
			return
		}
	}
}

func countedSession(server *ssh.Server, conn *wire.ServerConn, channel wire.NewChannel, ctx ssh.Context) {
	defer harness.Job()()
	ssh.DefaultSessionHandler(server, conn, channel, ctx)
}

func main() {
	harness.Drive(script)
	console := ssh.Server{Handler: drawStock, ChannelHandlers: map[string]ssh.ChannelHandler{"session": countedSession}}
	_, key, _ := ed25519.GenerateKey(nil)
	console.AddHostKey(harness.Must(wire.NewSignerFromKey(key)))
	listener := harness.Must(net.Listen("tcp", "127.0.0.1:0"))
	go console.Serve(listener)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /console", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, listener.Addr()) })
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		if turn%3 == 0 {
			go visit(harness.Triggered() && turn%9 == 0)
		}
	},
	Symptom: harness.Hang,
}

func visit(resizeEarly bool) {
	config := &wire.ClientConfig{User: "clerk", HostKeyCallback: wire.InsecureIgnoreHostKey()}
	client := harness.Must(wire.Dial("tcp", outside.Get("/console"), config))
	defer client.Close()
	time.AfterFunc(10*time.Second, func() { client.Close() }) // The clerk gives up.
	session := harness.Must(client.NewSession())
	harness.Check(session.RequestPty("xterm", 24, 80, nil))
	if resizeEarly {
		session.WindowChange(30, 100)
	}
	if session.Shell() == nil {
		session.WindowChange(40, 120)
		session.Wait()
	}
}
