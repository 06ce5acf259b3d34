// A service that queues receipts, which three senders hand to a mail relay.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/smtp"
	"net/textproto"
	"strings"
	"time"

	"example.net/services/harness"
)

type outbox chan string

func (o outbox) sendAll() {
	for recipient := range o {
		done := harness.Job()
		if err := deliver(recipient); err != nil {
			log.Print(err)
		}
		done()
	}
}

func deliver(recipient string) error {
	conn, err := net.DialTimeout("tcp", harness.PeerAddress(), time.Second)
	if err != nil {
		return err
	}
	defer conn.Close()
	client, err := smtp.NewClient(conn, "localhost")
	if err != nil {
		return err
	}
	if err := client.Mail("shop@example.net"); err != nil {
		return err
	}
	if err := client.Rcpt(recipient); err != nil {
		return err
	}
	body, err := client.Data()
	if err != nil {
		return err
	}
	fmt.Fprint(body, "Subject: Your receipt\r\n\r\nThank you.\r\n")
	if err := body.Close(); err != nil {
		return err
	}
	return client.Quit()
}

func main() {
	harness.Drive(script)
	o := make(outbox, 200)
	for range 3 {
		go o.sendAll()
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /receipts/{recipient}", func(w http.ResponseWriter, r *http.Request) {
		select {
		case o <- r.PathValue("recipient"):
		default:
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("POST", fmt.Sprintf("/receipts/buyer%d@example.net", turn), "")
		harness.Send("POST", "/receipts/accounts@example.net", "")
	},
	Peer: func(conn net.Conn) {
		text := textproto.NewConn(conn)
		defer text.Close()
		text.PrintfLine("220 ready")
		for {
			line, err := text.ReadLine()
			switch {
			case err != nil:
				return
			case line == "DATA":
				text.PrintfLine("354 go on")
				text.ReadDotBytes()
				if harness.Triggered() {
					io.Copy(io.Discard, conn) // The verdict never comes.
				}
				time.Sleep(250 * time.Millisecond)
				text.PrintfLine("250 queued")
			case strings.HasPrefix(line, "QUIT"):
				text.PrintfLine("221 bye")
			default:
				text.PrintfLine("250 ok")
			}
		}
	},
	Symptom: harness.Hang,
}
