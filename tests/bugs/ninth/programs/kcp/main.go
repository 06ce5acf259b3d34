// A service that reads remote gauges over KCP, with a short session for each reading.
package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"example.net/services/harness"
	"github.com/xtaci/kcp-go/v5"
)

type reader struct{ gateway net.Addr }

func (g reader) read(w http.ResponseWriter, r *http.Request) {
	socket := harness.Must(net.ListenPacket("udp", "127.0.0.1:0"))
	session := harness.Must(kcp.NewConn4(rand.Uint32(), g.gateway, nil, 0, 0, true, socket))
	session.SetDeadline(time.Now().Add(1500 * time.Millisecond)) // Meant to end the session if the gauge is silent.
	fmt.Fprintln(session, r.PathValue("gauge"))
	level, err := bufio.NewReader(session).ReadString('\n')
	if err != nil {
		http.Error(w, err.Error(), http.StatusGatewayTimeout)
		return
	}
	session.Close()
	fmt.Fprint(w, level)
}

func findGateway() net.Addr {
	directory := harness.Must(net.Dial("tcp", harness.PeerAddress()))
	defer directory.Close()
	var address string
	harness.Must(fmt.Fscanln(directory, &address))
	return harness.Must(net.ResolveUDPAddr("udp", address))
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /gauges/{gauge}", reader{findGateway()}.read)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		go harness.Send("GET", "/gauges/"+[]string{"weir", "lock", "ford"}[turn%3], "")
	},
	Peer: func(conn net.Conn) {
		defer conn.Close()
		fmt.Fprintln(conn, gateway())
	},
	Symptom: harness.Leak,
}

var gateway = sync.OnceValue(func() net.Addr {
	listener := harness.Must(kcp.Listen("127.0.0.1:0"))
	go func() {
		for {
			go playGauge(harness.Must(listener.Accept()))
		}
	}()
	return listener.Addr()
})

func playGauge(session net.Conn) {
	defer session.Close()
	session.SetDeadline(time.Now().Add(2 * time.Second))
	gauge, _ := bufio.NewReader(session).ReadString('\n')
	time.Sleep(60 * time.Millisecond)
	if !harness.Triggered() || !strings.HasPrefix(gauge, "ford") {
		fmt.Fprintln(session, "1.4m")
	}
	time.Sleep(time.Second) // Time for the last packets to be delivered.
}
