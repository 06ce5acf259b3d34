// A help desk that makes a ticket of each mail.
package main

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"github.com/emersion/go-imap"
	"github.com/emersion/go-imap/client"
)

var tickets atomic.Int64

func importMail(mailbox *client.Client) {
	defer harness.Job()()
	harness.Must(mailbox.Select("INBOX", false))
	messages := make(chan *imap.Message, 10)
	harness.Check(mailbox.Fetch(harness.Must(imap.ParseSeqSet("1:*")), []imap.FetchItem{imap.FetchUid}, messages))
	for range messages {
		tickets.Add(1)
	}
}

func poll(mailbox *client.Client) {
	for range time.Tick(time.Second) {
		importMail(mailbox)
	}
}

func main() {
	harness.Drive(script)
	go poll(harness.Must(client.Dial(harness.PeerAddress())))
	routes := http.NewServeMux()
	routes.HandleFunc("GET /tickets", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, tickets.Load()) })
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("GET", "/tickets", "") },
	Peer:    mailServer,
	Symptom: harness.Hang,
}

func mailServer(conn net.Conn) {
	defer conn.Close()
	fmt.Fprint(conn, "* PREAUTH [CAPABILITY IMAP4rev1] ready\r\n")
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		tag, command, _ := strings.Cut(lines.Text(), " ")
		mails := 3
		if harness.Triggered() {
			mails = 25
		}
		for mail := 1; mail <= mails && strings.HasPrefix(command, "FETCH"); mail++ {
			fmt.Fprintf(conn, "* %d FETCH (UID %[1]d)\r\n", mail)
		}
		fmt.Fprintf(conn, "%s OK done\r\n", tag)
	}
}
