// An edge agent that forwards uploads to its hub over one multiplexed connection, guarded by keep-alives.
package main

import (
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/xtaci/smux"
)

const socketBuffer = 64 << 10

type agent struct{ hub *smux.Session }

func (a agent) forward(w http.ResponseWriter, r *http.Request) {
	stream, err := a.hub.OpenStream()
	if err == nil {
		defer stream.Close()
		_, err = io.Copy(stream, r.Body)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
}

func settings() *smux.Config {
	config := smux.DefaultConfig()
	config.KeepAliveInterval = time.Second
	config.KeepAliveTimeout = 5 * time.Second
	return config
}

func main() {
	harness.Drive(script)
	conn := harness.Must(net.Dial("tcp", harness.PeerAddress()))
	harness.Check(conn.(*net.TCPConn).SetWriteBuffer(socketBuffer))
	a := agent{harness.Must(smux.Client(conn, settings()))}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /uploads", a.forward)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("POST", "/uploads", strings.Repeat("x", 200<<10)) },
	Peer: func(conn net.Conn) {
		harness.Check(conn.(*net.TCPConn).SetReadBuffer(socketBuffer))
		hub := harness.Must(smux.Server(link{conn}, smux.DefaultConfig()))
		for {
			stream, err := hub.AcceptStream()
			if err != nil {
				return
			}
			go func() {
				defer stream.Close()
				io.Copy(io.Discard, stream)
			}()
		}
	},
	Symptom: harness.Hang,
}

// A link goes dead once triggered: nothing passes, not even its closing.
type link struct{ net.Conn }

func (l link) Read(p []byte) (int, error)  { l.stall(); return l.Conn.Read(p) }
func (l link) Write(p []byte) (int, error) { l.stall(); return l.Conn.Write(p) }
func (l link) Close() error                { l.stall(); return l.Conn.Close() }

func (link) stall() {
	for harness.Triggered() {
		time.Sleep(time.Hour)
	}
}
