// A service that relays a build's log to everyone who watches it, and drops a viewer who falls too far behind.
package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"example.net/services/harness"
)

type viewer struct {
	conn  net.Conn
	queue chan []byte
}

type hub struct {
	mu      sync.RWMutex
	viewers map[*viewer]bool
}

func (h *hub) join(w http.ResponseWriter, _ *http.Request) {
	conn, _, err := http.NewResponseController(w).Hijack()
	harness.Check(err)
	conn.(*net.TCPConn).SetWriteBuffer(32 << 10)
	v := &viewer{conn, make(chan []byte, 8)}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.viewers[v] = true
	go h.feed(v)
}

func (h *hub) feed(v *viewer) {
	defer v.conn.Close()
	for chunk := range v.queue {
		v.conn.SetWriteDeadline(time.Now().Add(10 * time.Second))
		if _, err := v.conn.Write(chunk); err != nil {
			h.drop(v)
			return
		}
	}
}

func (h *hub) drop(v *viewer) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.viewers[v] {
		delete(h.viewers, v)
		close(v.queue)
	}
}

func (h *hub) broadcast(chunk []byte) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for v := range h.viewers {
		select {
		case v.queue <- chunk:
		default:
			h.drop(v)
		}
	}
}

func main() {
	harness.Drive(script)
	h := &hub{viewers: map[*viewer]bool{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /log", h.join)
	routes.HandleFunc("POST /log", func(_ http.ResponseWriter, r *http.Request) {
		h.broadcast(harness.Must(io.ReadAll(r.Body)))
	})
	harness.Serve(routes)
}

func watch(reads bool, stay time.Duration) {
	conn := harness.Must(net.Dial("tcp", harness.API()))
	defer conn.Close()
	fmt.Fprint(conn, "GET /log HTTP/1.1\r\nHost: builds\r\n\r\n")
	if reads {
		go io.Copy(io.Discard, conn)
	}
	time.Sleep(stay)
}

var script = harness.Script{
	Usual: func(turn int) {
		if turn == 0 {
			for range 12 {
				go watch(true, time.Hour)
			}
		}
		if turn%4 == 0 {
			go watch(true, 3*time.Second)
		}
		harness.Send("POST", "/log", strings.Repeat("compiling another file\n", 1000))
	},
	Trigger: func() { watch(false, time.Hour) },
	Symptom: harness.Hang,
}
