// A service that mails receipts. Three couriers take letters from a short queue.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/textproto"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/emersion/go-smtp"
)

type outbox struct{ letters chan string }

func (o outbox) submit(_ http.ResponseWriter, r *http.Request) { o.letters <- r.PathValue("customer") }

func (o outbox) courier() {
	for customer := range o.letters {
		if err := deliver(customer + "@example.net"); err != nil {
			log.Print(err)
		}
	}
}

func deliver(to string) error {
	relay, err := smtp.Dial(harness.PeerAddress())
	if err != nil {
		return err
	}
	defer relay.Close()
	relay.CommandTimeout, relay.SubmissionTimeout = 2*time.Second, 2*time.Second
	if err := relay.Mail("shop@example.net", nil); err != nil {
		return err
	}
	if err := relay.Rcpt(to); err != nil {
		return err
	}
	body, err := relay.Data()
	if err != nil {
		return err
	}
	fmt.Fprint(body, "Subject: Your receipt\r\n\r\nThank you.\r\n")
	if err := body.Close(); err != nil {
		return err
	}
	return relay.Quit()
}

func main() {
	harness.Drive(script)
	o := outbox{make(chan string, 4)}
	for range 3 {
		go o.courier()
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /receipts/{customer}", o.submit)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		go harness.Send("POST", fmt.Sprint("/receipts/ann", turn), "")
		go harness.Send("POST", fmt.Sprint("/receipts/bob", turn), "")
	},
	Peer:    playRelay,
	Symptom: harness.Hang,
}

func playRelay(conn net.Conn) {
	defer conn.Close()
	if harness.Triggered() { // The port now expects TLS, so it waits for the client to speak first.
		io.Copy(io.Discard, conn)
		return
	}
	text := textproto.NewConn(conn)
	text.PrintfLine("220 relay")
	for {
		line, err := text.ReadLine()
		time.Sleep(30 * time.Millisecond)
		switch {
		case err != nil:
			return
		case strings.HasPrefix(line, "QUIT"):
			text.PrintfLine("221 bye")
		case strings.HasPrefix(line, "DATA"):
			text.PrintfLine("354 go on")
			text.ReadDotBytes()
			fallthrough
		default:
			text.PrintfLine("250 ok")
		}
	}
}
