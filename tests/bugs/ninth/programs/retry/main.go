// A service that posts entries to a ledger. Four lanes keep each account's entries in order.
package main

import (
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"github.com/avast/retry-go/v4"
)

type entry struct{ account, cents int }

type lanes [4]chan entry

func (l *lanes) accept(_ http.ResponseWriter, r *http.Request) {
	e := entry{harness.Must(strconv.Atoi(r.PathValue("account"))), harness.Must(strconv.Atoi(r.FormValue("cents")))}
	l[e.account%len(l)] <- e
}

func drain(lane <-chan entry) {
	for e := range lane {
		err := retry.Do(e.post, retry.Attempts(0), retry.Delay(50*time.Millisecond), retry.MaxDelay(2*time.Second))
		if err != nil {
			log.Print(err)
		}
	}
}

func (e entry) post() error {
	ledger := harness.Must(net.Dial("tcp", harness.PeerAddress()))
	defer ledger.Close()
	ledger.SetDeadline(time.Now().Add(2 * time.Second))
	fmt.Fprintln(ledger, e.account, e.cents)
	var answer string
	fmt.Fscanln(ledger, &answer)
	switch answer {
	case "posted":
		return nil
	case "invalid":
		return retry.Unrecoverable(errors.New("the ledger refuses the entry"))
	}
	return errors.New("the ledger is busy")
}

func main() {
	harness.Drive(script)
	var l lanes
	for i := range l {
		l[i] = make(chan entry, 3)
		go drain(l[i])
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /accounts/{account}", l.accept)
	harness.Serve(routes)
}

var calls atomic.Int64

var script = harness.Script{
	Usual: func(turn int) {
		go harness.Send("POST", fmt.Sprintf("/accounts/%d?cents=250", turn), "")
		go harness.Send("POST", fmt.Sprintf("/accounts/%d?cents=990", turn+2), "")
	},
	Trigger: func() { harness.Send("POST", "/accounts/5?cents=0", "") },
	Peer: func(conn net.Conn) {
		defer conn.Close()
		var e entry
		fmt.Fscanln(conn, &e.account, &e.cents)
		time.Sleep(60 * time.Millisecond)
		switch {
		case e.cents == 0:
			fmt.Fprintln(conn, "invalid")
		case calls.Add(1)%6 == 0:
			fmt.Fprintln(conn, "busy")
		default:
			fmt.Fprintln(conn, "posted")
		}
	},
	Symptom: harness.Hang,
}
