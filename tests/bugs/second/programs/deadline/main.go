// A checkout that asks a fraud scorer, and goes on without it if it is slow.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/eapache/go-resiliency/deadline"
)

var scoring = deadline.New(300 * time.Millisecond)

func askScorer(<-chan struct{}) error {
	conn, err := net.DialTimeout("tcp", harness.PeerAddress(), time.Second)
	if err != nil {
		return err
	}
	defer conn.Close()
	conn.SetDeadline(time.Now().Add(time.Second))
	_, err = io.ReadAll(conn)
	return err
}

func checkOut(http.ResponseWriter, *http.Request) {
	if err := scoring.Run(askScorer); err != nil {
		log.Println("not scored:", err)
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /checkout", checkOut)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/checkout", "") },
	Peer:    scorer,
	Symptom: harness.Leak,
}

func scorer(conn net.Conn) {
	defer conn.Close()
	if harness.Triggered() {
		time.Sleep(400 * time.Millisecond)
	}
	fmt.Fprintln(conn, "0.02")
}
