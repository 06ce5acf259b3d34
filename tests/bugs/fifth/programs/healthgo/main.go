// A service whose readiness page checks its ledger, with a time limit.
package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/hellofresh/health-go/v5"
)

func pingLedger(context.Context) error {
	conn, err := net.Dial("tcp", harness.PeerAddress())
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = io.ReadAll(conn)
	return err
}

func main() {
	harness.Drive(script)
	ledger := health.Config{Name: "ledger", Timeout: 400 * time.Millisecond, SkipOnErr: true, Check: pingLedger}
	routes := http.NewServeMux()
	routes.Handle("GET /ready", harness.Must(health.New(health.WithChecks(ledger))).Handler())
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("GET", "/ready", "") },
	Peer: func(conn net.Conn) {
		defer conn.Close()
		if harness.Triggered() {
			time.Sleep(500 * time.Millisecond)
		}
		fmt.Fprintln(conn, "well")
	},
	Symptom: harness.Leak,
}
