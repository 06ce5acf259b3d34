// A proxy that opens tunnels to one partner.
package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/elazarl/goproxy"
)

// Every tunnel goes to the partner, whatever host it names.
func dialPartner(network, _ string) (net.Conn, error) {
	return net.DialTimeout(network, harness.PeerAddress(), time.Second)
}

func main() {
	harness.Drive(script)
	proxy := goproxy.NewProxyHttpServer()
	proxy.ConnectDial = dialPartner
	proxy.Tr = &http.Transport{Dial: dialPartner}
	listener := harness.Must(net.Listen("tcp", "127.0.0.1:0"))
	go http.Serve(listener, proxy)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /proxy", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, listener.Addr()) })
	harness.Serve(routes)
}

var script = harness.Script{Usual: askPartner, Peer: partner, Symptom: harness.Leak}

func askPartner(int) {
	response := harness.Must(http.Get("http://" + harness.API() + "/proxy"))
	defer response.Body.Close()
	tunnel := harness.Must(net.Dial("tcp", string(harness.Must(io.ReadAll(response.Body)))))
	defer tunnel.Close()
	tunnel.SetDeadline(time.Now().Add(200 * time.Millisecond))
	fmt.Fprint(tunnel, "CONNECT partner.example:443 HTTP/1.1\r\nHost: partner.example\r\n\r\n")
	answers := bufio.NewReader(tunnel)
	if _, err := http.ReadResponse(answers, nil); err == nil {
		fmt.Fprintln(tunnel, "hello")
		answers.ReadString('\n')
	}
}

func partner(conn net.Conn) {
	defer conn.Close()
	if harness.Triggered() {
		select {}
	}
	io.Copy(conn, conn)
}
