// A service that passes alerts to the person on call, with a short XMPP session for each.
package main

import (
	"encoding/xml"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"gosrc.io/xmpp"
	"gosrc.io/xmpp/stanza"
)

var alerts = make(chan string, 32)

func page(text string) error {
	defer harness.Job()()
	client, err := xmpp.NewClient(&xmpp.Config{
		TransportConfiguration: xmpp.TransportConfiguration{Address: harness.PeerAddress()},
		Jid:                    "pager@localhost",
		Credential:             xmpp.Password("none"),
		ConnectTimeout:         2,
		Insecure:               true,
	}, xmpp.NewRouter(), func(err error) { log.Print(err) })
	if err != nil {
		return err
	}
	if err := client.Connect(); err != nil {
		return err
	}
	defer client.Disconnect()
	return client.Send(stanza.Message{Attrs: stanza.Attrs{To: "oncall@localhost"}, Body: text})
}

func deliverAlerts() {
	for text := range alerts {
		harness.Check(page(text))
	}
}

func raise(w http.ResponseWriter, r *http.Request) {
	select {
	case alerts <- r.FormValue("text"):
	default:
		http.Error(w, "too many alerts", http.StatusTooManyRequests)
	}
}

func main() {
	harness.Drive(script)
	go deliverAlerts()
	routes := http.NewServeMux()
	routes.HandleFunc("POST /alerts", raise)
	harness.Serve(routes)
}

var stallNext atomic.Bool

var script = harness.Script{
	Usual: func(turn int) {
		if turn%3 == 0 {
			harness.Send("POST", "/alerts?text=freezer+warm", "")
		}
	},
	Trigger: func() { stallNext.Store(true) },
	Peer:    playServer,
	Symptom: harness.Hang,
}

func playServer(conn net.Conn) {
	defer conn.Close()
	const (
		opening = "<stream:stream xmlns='jabber:client' xmlns:stream='http://etherx.jabber.org/streams' id='1' version='1.0'>"
		sasl    = "xmlns='urn:ietf:params:xml:ns:xmpp-sasl'"
		bind    = "xmlns='urn:ietf:params:xml:ns:xmpp-bind'"
	)
	features := "<mechanisms " + sasl + "><mechanism>PLAIN</mechanism></mechanisms>"
	for in := xml.NewDecoder(conn); ; {
		token, err := in.RawToken()
		if err != nil {
			return
		}
		switch element := token.(type) {
		case xml.StartElement:
			if element.Name.Local == "stream" {
				fmt.Fprintf(conn, "%s<stream:features>%s</stream:features>", opening, features)
			}
		case xml.EndElement:
			switch element.Name.Local {
			case "auth":
				if stallNext.Swap(false) {
					continue
				}
				time.Sleep(80 * time.Millisecond)
				features = "<bind " + bind + "/>"
				io.WriteString(conn, "<success "+sasl+"/>")
			case "iq":
				io.WriteString(conn, "<iq type='result' id='1'><bind "+bind+"><jid>pager@localhost/1</jid></bind></iq>")
			case "stream":
				io.WriteString(conn, "</stream:stream>")
			}
		}
	}
}
