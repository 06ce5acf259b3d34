// A chat bot that answers a question with the state of every host, one line at a time.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"example.net/services/harness"
	irc "github.com/thoj/go-ircevent"
)

func listHosts(question *irc.Event) {
	defer harness.Job()()
	for host := range 24 {
		question.Connection.Privmsgf(question.Nick, "host%d is up", host)
		time.Sleep(15 * time.Millisecond) // The server drops clients that flood it.
	}
}

func main() {
	harness.Drive(script)
	bot := irc.IRC("hostbot", "hostbot")
	bot.Log = log.Default()
	bot.AddCallback("PRIVMSG", listHosts)
	harness.Check(bot.Connect(harness.PeerAddress()))
	go bot.Loop()
	harness.Serve(http.NewServeMux())
}

var script = harness.Script{
	Peer: func(conn net.Conn) {
		defer conn.Close()
		go io.Copy(io.Discard, conn)
		fmt.Fprint(conn, ":chat 001 hostbot :Welcome\r\n")
		for range time.Tick(time.Second) {
			fmt.Fprint(conn, ":ann!ann@chat PRIVMSG hostbot :hosts\r\n")
			if harness.Triggered() {
				return
			}
		}
	},
	Symptom: harness.Hang,
}
