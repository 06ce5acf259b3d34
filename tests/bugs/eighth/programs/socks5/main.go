// A service that reads meters on a site's network, through a SOCKS server at the far end of an in-process tunnel.
package main

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"time"

	"example.net/services/harness"
	"github.com/armon/go-socks5"
)

type site struct{ gateway *socks5.Server }

func (s site) connect() net.Conn {
	near, far := net.Pipe()
	go s.gateway.ServeConn(far)
	harness.Must(near.Write([]byte{5, 1, 0}))
	harness.Must(io.ReadFull(near, make([]byte, 2)))
	meter := netip.MustParseAddrPort(harness.PeerAddress())
	request := append([]byte{5, socks5.ConnectCommand, 0, 1}, meter.Addr().AsSlice()...)
	harness.Must(near.Write(binary.BigEndian.AppendUint16(request, meter.Port())))
	harness.Must(io.ReadFull(near, make([]byte, 10)))
	return near
}

func (s site) reading(w http.ResponseWriter, _ *http.Request) {
	meter := s.connect()
	defer meter.Close()
	fmt.Fprintln(meter, "now")
	fmt.Fprint(w, harness.Must(bufio.NewReader(meter).ReadString('\n')))
}

// A meter ends its history by hanging up.
func (s site) history(w http.ResponseWriter, _ *http.Request) {
	meter := s.connect()
	defer meter.Close()
	fmt.Fprintln(meter, "history")
	w.Write(harness.Must(io.ReadAll(meter)))
}

func main() {
	harness.Drive(script)
	s := site{harness.Must(socks5.New(&socks5.Config{}))}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /reading", s.reading)
	routes.HandleFunc("GET /history", s.history)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { go harness.Send("GET", "/reading", "") },
	Trigger: func() {
		for {
			harness.Send("GET", "/history", "")
			time.Sleep(time.Second)
		}
	},
	Peer: func(conn net.Conn) {
		defer conn.Close()
		var question string
		fmt.Fscanln(bufio.NewReader(conn), &question)
		time.Sleep(300 * time.Millisecond)
		if question == "history" {
			fmt.Fprint(conn, "4017\n4102\n")
		}
		fmt.Fprintln(conn, 4188)
	},
	Symptom: harness.Hang,
}
