// A service that forwards the logs of build jobs to a syslog server.
package main

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/RackSec/srslog"
)

type forwarder struct{ syslog *srslog.Writer }

func (f forwarder) forward(w http.ResponseWriter, r *http.Request) {
	for lines := bufio.NewScanner(r.Body); lines.Scan(); {
		if err := f.syslog.Info(lines.Text()); err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
	}
}

func main() {
	harness.Drive(script)
	f := forwarder{harness.Must(srslog.Dial("tcp", harness.PeerAddress(), srslog.LOG_DAEMON, "builds"))}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /logs", f.forward)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) {
		harness.Send("POST", "/logs", strings.Repeat(strings.Repeat("compiling ", 400)+"\n", 50))
	},
	Peer: func(conn net.Conn) {
		defer conn.Close()
		conn.(*net.TCPConn).SetReadBuffer(1 << 18)
		for {
			if harness.Triggered() {
				time.Sleep(time.Second)
			} else if _, err := io.CopyN(io.Discard, conn, 1<<16); err != nil {
				return
			}
		}
	},
	Symptom: harness.Hang,
}
