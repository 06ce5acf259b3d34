// A service that pushes print jobs to whichever short-lived agents are connected.
package main

import (
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	mangos "nanomsg.org/go-mangos"
	"nanomsg.org/go-mangos/protocol/pull"
	"nanomsg.org/go-mangos/protocol/push"
	"nanomsg.org/go-mangos/transport/tcp"
)

type spooler struct{ agents mangos.Socket }

func (s spooler) submit(_ http.ResponseWriter, r *http.Request) {
	harness.Check(s.agents.Send(harness.Must(io.ReadAll(r.Body))))
}

func main() {
	harness.Drive(script)
	s := spooler{harness.Must(push.NewSocket())}
	s.agents.AddTransport(tcp.NewTransport())
	harness.Check(s.agents.SetOption(mangos.OptionWriteQLen, 4))
	listener := harness.Must(s.agents.NewListener("tcp://127.0.0.1:0", nil))
	harness.Check(listener.Listen())
	routes := http.NewServeMux()
	routes.HandleFunc("POST /jobs", s.submit)
	routes.HandleFunc("GET /address", func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, listener.Address()) })
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		if turn%4 == 0 {
			go playAgent()
		}
		harness.Send("POST", "/jobs", "invoice")
	},
	Trigger: func() {
		probe := harness.Must(net.Dial("tcp", strings.TrimPrefix(outside.Get("/address"), "tcp://")))
		io.Copy(io.Discard, probe)
	},
	Symptom: harness.Hang,
}

func playAgent() {
	agent := harness.Must(pull.NewSocket())
	agent.AddTransport(tcp.NewTransport())
	harness.Check(agent.Dial(outside.Get("/address")))
	time.AfterFunc(1500*time.Millisecond, func() { agent.Close() })
	for {
		if _, err := agent.Recv(); err != nil {
			return
		}
	}
}
