// A service that checks orders, and reports a bad one to Sentry: to the merchant's own project, if there is one.
package main

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/getsentry/sentry-go"
)

func reporterFor(project string) *sentry.Client {
	return harness.Must(sentry.NewClient(sentry.ClientOptions{
		Dsn:        "http://key@" + harness.PeerAddress() + "/" + project,
		Release:    "1.0",
		HTTPClient: http.DefaultClient,
	}))
}

type orders struct{ reporter *sentry.Client }

func (o orders) check(w http.ResponseWriter, r *http.Request) {
	time.Sleep(60 * time.Millisecond) // Looking up the merchant.
	_, err := strconv.Atoi(cmp.Or(r.FormValue("quantity"), "1"))
	fmt.Fprint(w, err == nil)
	if err == nil {
		return
	}
	reporter := o.reporter
	if project := r.FormValue("project"); project != "" {
		reporter = reporterFor(project)
		defer reporter.Flush(time.Second)
	}
	reporter.CaptureException(err, nil, sentry.NewScope())
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /orders", orders{reporterFor("1")}.check)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		go harness.Send("POST", "/orders?quantity=2", "")
		if turn%2 == 0 {
			go harness.Send("POST", "/orders?quantity=two", "")
		}
		if harness.Triggered() {
			go harness.Send("POST", "/orders?quantity=few&project=52", "")
		}
	},
	Peer: outside.RawHTTP(func(conn net.Conn, _ *http.Request) {
		time.Sleep(100 * time.Millisecond)
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")
	}),
	Symptom: harness.Leak,
}
