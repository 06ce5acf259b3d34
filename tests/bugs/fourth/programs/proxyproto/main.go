// A service that takes meter readings through a load balancer, and admits only private addresses.
package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"example.net/services/harness"
	"github.com/armon/go-proxyproto"
)

var readings atomic.Int64

func admit(conn net.Conn) bool {
	defer harness.Job()()
	return conn.RemoteAddr().(*net.TCPAddr).IP.IsPrivate()
}

func acceptMeters(listener net.Listener) {
	for {
		conn := harness.Must(listener.Accept())
		if !admit(conn) {
			conn.Close()
			continue
		}
		go takeReadings(conn)
	}
}

func takeReadings(conn net.Conn) {
	defer conn.Close()
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		readings.Add(1)
	}
}

func main() {
	harness.Drive(script)
	listener := &proxyproto.Listener{Listener: harness.Must(net.Listen("tcp", "127.0.0.1:0"))}
	go acceptMeters(listener)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /address", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, listener.Addr()) })
	routes.HandleFunc("GET /readings", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, readings.Load()) })
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) {
		conn := harness.Must(net.Dial("tcp", meterAddress()))
		defer conn.Close()
		fmt.Fprint(conn, "PROXY TCP4 10.0.0.7 10.0.0.1 4000 5000\r\n231 V\n")
		harness.Send("GET", "/readings", "")
	},
	Trigger: func() { io.Copy(io.Discard, harness.Must(net.Dial("tcp", meterAddress()))) },
	Symptom: harness.Hang,
}

var meterAddress = sync.OnceValue(func() string {
	response := harness.Must(http.Get("http://" + harness.API() + "/address"))
	defer response.Body.Close()
	return string(harness.Must(io.ReadAll(response.Body)))
})
