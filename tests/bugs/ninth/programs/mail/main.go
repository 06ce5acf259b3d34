// A service that mails sign-in codes through a balanced group of relays.
package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/textproto"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"github.com/wneessen/go-mail"
)

type mailer struct{ relay *mail.Client }

func (m mailer) sendCode(w http.ResponseWriter, r *http.Request) {
	letter := mail.NewMsg()
	harness.Check(letter.From("accounts@example.net"))
	harness.Check(letter.To(r.PathValue("user") + "@example.net"))
	letter.Subject("Your code")
	letter.SetBodyString(mail.TypeTextPlain, "It lasts for ten minutes.")
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	if err := m.relay.DialAndSendWithContext(ctx, letter); err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
}

func main() {
	harness.Drive(script)
	relay := netip.MustParseAddrPort(harness.PeerAddress())
	m := mailer{harness.Must(mail.NewClient(relay.Addr().String(),
		mail.WithPort(int(relay.Port())), mail.WithTLSPolicy(mail.NoTLS), mail.WithTimeout(2*time.Second)))}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /codes/{user}", m.sendCode)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(turn int) { go harness.Send("POST", fmt.Sprint("/codes/user", turn), "") },
	Peer:    playRelays,
	Symptom: harness.Hang,
}

var calls atomic.Int64

func playRelays(conn net.Conn) {
	defer conn.Close()
	if calls.Add(1)%5 == 0 && harness.Triggered() { // One relay in five now waits for a TLS handshake.
		io.Copy(io.Discard, conn)
		return
	}
	text := textproto.NewConn(conn)
	for reply := "220 relay"; ; {
		time.Sleep(15 * time.Millisecond)
		text.PrintfLine("%s", reply)
		line, err := text.ReadLine()
		if err != nil {
			return
		}
		reply = "250 ok"
		switch line {
		case "DATA":
			text.PrintfLine("354 go on")
			text.ReadDotBytes()
		case "QUIT":
			reply = "221 bye"
		}
	}
}
