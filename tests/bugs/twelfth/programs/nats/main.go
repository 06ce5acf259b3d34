// A service that publishes price changes to every shop of a region, and logs the broker's complaints.
package main

import (
	"bufio"
	"fmt"
	"log"
	"net"
	"net/http"
	"strconv"
	"strings"

	"example.net/services/harness"
	nats "github.com/nats-io/go-nats"
)

type prices struct{ broker *nats.Conn }

func complain(broker *nats.Conn, _ *nats.Subscription, err error) {
	log.Print(err)
	log.Print("the complaint came from ", broker.ConnectedUrl())
}

func (p prices) announce(w http.ResponseWriter, r *http.Request) {
	for shop := range harness.Must(strconv.Atoi(r.FormValue("shops"))) {
		if err := p.broker.Publish(fmt.Sprintf("%s.shop%d", r.PathValue("region"), shop), []byte("4.99")); err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
	}
}

func main() {
	harness.Drive(script)
	p := prices{harness.Must(nats.Connect("nats://"+harness.PeerAddress(), nats.ErrorHandler(complain)))}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /prices/{region}", p.announce)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("POST", "/prices/north?shops=200", "")
		if turn%4 == 0 {
			harness.Send("POST", "/prices/closed?shops=2", "")
		}
	},
	Trigger: func() {
		for range 5 {
			harness.Send("POST", "/prices/closed?shops=900", "")
		}
	},
	Peer: func(conn net.Conn) {
		defer conn.Close()
		fmt.Fprint(conn, "INFO {\"max_payload\": 1048576}\r\n")
		for in := bufio.NewScanner(conn); in.Scan(); {
			switch line := in.Text(); {
			case line == "PING":
				fmt.Fprint(conn, "PONG\r\n")
			case strings.HasPrefix(line, "PUB closed."):
				fmt.Fprintf(conn, "-ERR 'Permissions Violation for Publish to %q'\r\n", strings.Fields(line)[1])
			}
		}
	},
	Symptom: harness.Hang,
}
