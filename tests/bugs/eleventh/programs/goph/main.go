// A service that asks a router for its load over SSH, and serves the latest answer.
package main

import (
	"crypto/ed25519"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"github.com/melbahja/goph"
	"golang.org/x/crypto/ssh"
)

type monitor struct {
	router *goph.Client
	latest atomic.Value
}

func (m *monitor) measure() {
	defer harness.Job()()
	m.latest.Store(string(harness.Must(m.router.Run("show load"))))
}

func (m *monitor) run() {
	for range time.Tick(500 * time.Millisecond) {
		m.measure()
	}
}

func (m *monitor) show(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, m.latest.Load()) }

func main() {
	harness.Drive(script)
	address := netip.MustParseAddrPort(harness.PeerAddress())
	m := &monitor{router: harness.Must(goph.NewConn(&goph.Config{
		User:     "monitor",
		Addr:     address.Addr().String(),
		Port:     uint(address.Port()),
		Timeout:  2 * time.Second,
		Callback: ssh.InsecureIgnoreHostKey(),
	}))}
	go m.run()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /load", m.show)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("GET", "/load", "") },
	Peer:    playRouter,
	Symptom: harness.Hang,
}

func playRouter(conn net.Conn) {
	_, key, err := ed25519.GenerateKey(nil)
	harness.Check(err)
	config := &ssh.ServerConfig{NoClientAuth: true}
	config.AddHostKey(harness.Must(ssh.NewSignerFromKey(key)))
	_, offers, global, err := ssh.NewServerConn(conn, config)
	harness.Check(err)
	go ssh.DiscardRequests(global)
	for offer := range offers {
		if harness.Triggered() {
			continue
		}
		session, requests, err := offer.Accept()
		harness.Check(err)
		(<-requests).Reply(true, nil)
		time.Sleep(60 * time.Millisecond)
		io.WriteString(session, "0.42")
		session.SendRequest("exit-status", false, make([]byte, 4))
		session.Close()
	}
}
