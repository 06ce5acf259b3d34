// A service that spools readings to a remote disk, and reports the spool's size as a metric.
package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"example.net/services/harness"
	"github.com/VictoriaMetrics/metrics"
)

var (
	readings = make(chan []byte, 1024)
	dropped  = metrics.NewCounter("readings_dropped_total")
)

type spool struct {
	mu    sync.Mutex
	disk  net.Conn
	bytes int
}

func (s *spool) append(reading []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bytes += harness.Must(fmt.Fprintf(s.disk, "%s\n", reading))
	harness.Must(s.disk.Read(make([]byte, 1))) // The disk confirms each write.
}

func (s *spool) size() float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return float64(s.bytes)
}

func (s *spool) run() {
	for reading := range readings {
		s.append(reading)
	}
}

func accept(_ http.ResponseWriter, r *http.Request) {
	select {
	case readings <- harness.Must(io.ReadAll(r.Body)):
	default:
		dropped.Inc()
	}
}

func scrape(w http.ResponseWriter, _ *http.Request) { metrics.WritePrometheus(w, false) }

func main() {
	harness.Drive(script)
	s := &spool{disk: harness.Must(net.Dial("tcp", harness.PeerAddress()))}
	metrics.NewGauge("spool_bytes", s.size)
	go s.run()
	routes := http.NewServeMux()
	routes.HandleFunc("POST /readings", accept)
	routes.HandleFunc("GET /metrics", scrape)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("POST", "/readings", "boiler 61.5")
		if turn%8 == 0 {
			go harness.Send("GET", "/metrics", "")
		}
	},
	Peer: func(conn net.Conn) {
		defer conn.Close()
		for writes := bufio.NewScanner(conn); writes.Scan(); {
			time.Sleep(40 * time.Millisecond)
			if !harness.Triggered() {
				conn.Write([]byte{1})
			}
		}
	},
	Symptom: harness.Hang,
}
