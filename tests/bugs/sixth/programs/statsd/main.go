// A service that probes hosts. Each probe reports through a statsd client of its own, which carries the host's tag.
package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/DataDog/datadog-go/statsd"
)

const patience = time.Second

// A spool takes the metrics in place of an agent, and outlives its clients.
type spool struct{ io.Writer }

func (spool) SetWriteTimeout(time.Duration) error { return nil }
func (spool) Close() error                        { return nil }

func (s spool) probe(w http.ResponseWriter, r *http.Request) {
	host := r.PathValue("host")
	metrics := harness.Must(statsd.NewWithWriter(s,
		statsd.WithTags([]string{"host:" + host}), statsd.WithBufferFlushInterval(patience)))
	defer metrics.Close()
	conn := harness.Must(net.Dial("tcp", harness.PeerAddress()))
	defer conn.Close()
	conn.SetDeadline(time.Now().Add(patience))
	fmt.Fprintln(conn, host)
	state := "down"
	fmt.Fscan(conn, &state)
	metrics.Incr("probe."+state, nil, 1)
	fmt.Fprint(w, state)
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /probes/{host}", spool{harness.Must(os.Create("metrics.spool"))}.probe)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("POST", "/probes/web", "")
		if harness.Triggered() && turn%4 == 0 {
			for host := range 8 {
				go harness.Send("POST", fmt.Sprint("/probes/lost", host), "")
			}
		}
	},
	Peer: func(conn net.Conn) {
		defer conn.Close()
		var host string
		fmt.Fscan(conn, &host)
		if !strings.HasPrefix(host, "lost") {
			fmt.Fprintln(conn, "up")
		}
		io.Copy(io.Discard, conn)
	},
	Symptom: harness.Hang,
}
