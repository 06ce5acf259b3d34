// A hit counter with a console that speaks the Redis protocol, and can be switched off.
package main

import (
	"net"
	"net/http"
	"sync/atomic"

	"example.net/services/harness"
	"github.com/tidwall/redcon"
)

var hits atomic.Int64

func answer(conn redcon.Conn, _ redcon.Command) { conn.WriteInt64(hits.Load()) }

func main() {
	harness.Drive(script)
	console := harness.Must(net.Listen("tcp", "127.0.0.1:0"))
	go redcon.Serve(console, answer, nil, nil)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /hits", func(http.ResponseWriter, *http.Request) { hits.Add(1) })
	routes.HandleFunc("DELETE /console", func(http.ResponseWriter, *http.Request) { console.Close() })
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/hits", "") },
	Trigger: func() { harness.Send("DELETE", "/console", "") },
	Symptom: harness.Spin,
}
