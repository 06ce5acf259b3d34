// An agent that keeps asking a relay for invitations, over a new TLS connection each time.
package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
)

var invitations atomic.Int64

func askRelay() error {
	defer harness.Job()()
	raw, err := net.DialTimeout("tcp", harness.PeerAddress(), time.Second)
	if err != nil {
		return err
	}
	conn := tls.Client(raw, &tls.Config{InsecureSkipVerify: true}) // The script's relay signs its own certificate.
	defer conn.Close()
	if err := conn.Handshake(); err != nil {
		return err
	}
	conn.SetDeadline(time.Now().Add(2 * time.Second))
	var count int64
	_, err = fmt.Fscan(conn, &count)
	invitations.Add(count)
	return err
}

func keepAsking() {
	for {
		if err := askRelay(); err != nil {
			log.Print(err)
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func main() {
	harness.Drive(script)
	go keepAsking()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /invitations", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, invitations.Load()) })
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("GET", "/invitations", "") },
	Peer:    playRelay,
	Symptom: harness.Hang,
}

func playRelay(raw net.Conn) {
	defer raw.Close()
	if harness.Triggered() {
		io.Copy(io.Discard, raw)
		return
	}
	public, private, err := ed25519.GenerateKey(nil)
	harness.Check(err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	signed := harness.Must(x509.CreateCertificate(rand.Reader, template, template, public, private))
	conn := tls.Server(raw, &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{signed}, PrivateKey: private}}})
	conn.Handshake()
	time.Sleep(600 * time.Millisecond)
	fmt.Fprintln(conn, 1)
}
