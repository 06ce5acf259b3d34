// A service that sends receipts from a queue.
package main

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"net/textproto"
	"time"

	"example.net/services/harness"
	"gopkg.in/mail.v2"
)

var outbox = make(chan *mail.Message, 16)

func enqueue(_ http.ResponseWriter, r *http.Request) {
	receipt := mail.NewMessage()
	receipt.SetHeader("From", "shop@example.net")
	receipt.SetHeader("To", r.FormValue("to"))
	receipt.SetBody("text/plain", "Thank you.")
	outbox <- receipt
}

func deliver(relay *mail.Dialer) {
	for receipt := range outbox {
		done := harness.Job()
		if err := relay.DialAndSend(receipt); err != nil {
			log.Println(err)
		}
		done()
	}
}

func main() {
	harness.Drive(script)
	address := netip.MustParseAddrPort(harness.PeerAddress())
	relay := &mail.Dialer{Host: address.Addr().String(), Port: int(address.Port()), Timeout: time.Second}
	for range 3 {
		go deliver(relay)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /receipts", enqueue)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/receipts?to=buyer@example.net", "") },
	Peer:    mailServer,
	Symptom: harness.Hang,
}

func mailServer(conn net.Conn) {
	defer conn.Close()
	if harness.Triggered() {
		io.Copy(io.Discard, conn)
		return
	}
	client := textproto.NewConn(conn)
	for reply := "220 ready"; client.PrintfLine("%s", reply) == nil; {
		command, err := client.ReadLine()
		reply = "250 ok"
		switch {
		case err != nil:
			return
		case command == "QUIT":
			reply = "221 bye"
		case command == "DATA":
			client.PrintfLine("354 go on")
			client.ReadDotBytes()
		}
	}
}
