// A service that collects syslog messages over TCP, and drains its connections when it shuts down.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	syslog "gopkg.in/mcuadros/go-syslog.v2"
)

func archive(messages syslog.LogPartsChannel) {
	for message := range messages {
		log.Print(message["content"])
	}
}

// freeAddress is needed because the server does not tell which port it was given.
func freeAddress() string {
	listener := harness.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

func main() {
	harness.Drive(script)
	messages, address := make(syslog.LogPartsChannel), freeAddress()
	collector := syslog.NewServer()
	collector.SetFormat(syslog.RFC3164)
	collector.SetHandler(syslog.NewChannelHandler(messages))
	harness.Check(collector.ListenTCP(address))
	harness.Check(collector.Boot())
	go archive(messages)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /address", func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, address) })
	harness.Serve(routes)
	harness.Check(collector.Kill())
	collector.Wait()
}

var script = harness.Script{
	Usual: func(turn int) {
		if turn == 0 {
			go playRelay(200 * time.Millisecond)
			go playRelay(time.Second)
			go playRelay(time.Hour)
		}
	},
	Trigger: harness.Terminate,
	Symptom: harness.Hang,
}

func playRelay(pause time.Duration) {
	conn := harness.Must(net.Dial("tcp", outside.Get("/address")))
	for {
		fmt.Fprintln(conn, "<30>Mar 12 08:15:00 shed heater: switched on")
		time.Sleep(pause)
	}
}
