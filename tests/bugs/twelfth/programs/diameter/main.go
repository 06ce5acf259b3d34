// A service that forwards batches of usage records to a charging server over one Diameter connection.
package main

import (
	"io"
	"net"
	"net/http"
	"strings"

	"example.net/services/harness"
	"github.com/fiorix/go-diameter/v4/diam"
	"github.com/fiorix/go-diameter/v4/diam/avp"
	"github.com/fiorix/go-diameter/v4/diam/datatype"
	"github.com/fiorix/go-diameter/v4/diam/dict"
)

type gateway struct{ charging diam.Conn }

func (g gateway) forward(w http.ResponseWriter, r *http.Request) {
	message := diam.NewRequest(diam.Accounting, diam.BASE_ACCOUNTING_APP_ID, dict.Default)
	harness.Must(message.NewAVP(avp.Class, avp.Mbit, 0, datatype.OctetString(harness.Must(io.ReadAll(r.Body)))))
	if _, err := message.WriteToWithRetry(g.charging, 2); err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
}

func main() {
	harness.Drive(script)
	g := gateway{harness.Must(diam.Dial(harness.PeerAddress(), diam.NewServeMux(), dict.Default))}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /usage", g.forward)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("POST", "/usage", strings.Repeat("call,61s;", 60_000)) },
	Peer: func(conn net.Conn) {
		defer conn.Close()
		conn.(*net.TCPConn).SetReadBuffer(1 << 17)
		for !harness.Triggered() {
			if _, err := io.CopyN(io.Discard, conn, 1<<12); err != nil {
				return
			}
		}
		select {}
	},
	Symptom: harness.Hang,
}
