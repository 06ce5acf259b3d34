// A service that watches the size of a supplier's price list.
package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"github.com/jlaffaye/ftp"
)

var listSize atomic.Int64

func refresh() error {
	defer harness.Job()()
	supplier, err := ftp.Dial(harness.PeerAddress(), ftp.DialWithTimeout(time.Second))
	if err != nil {
		return err
	}
	defer supplier.Quit()
	size, err := supplier.FileSize("prices.csv")
	listSize.Store(size)
	return err
}

func watch() {
	for range time.Tick(time.Second) {
		if err := refresh(); err != nil {
			log.Println(err)
		}
	}
}

func main() {
	harness.Drive(script)
	go watch()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /prices", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, listSize.Load()) })
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("GET", "/prices", "") },
	Peer:    fileServer,
	Symptom: harness.Hang,
}

func fileServer(conn net.Conn) {
	defer conn.Close()
	if harness.Triggered() {
		io.Copy(io.Discard, conn)
		return
	}
	fmt.Fprint(conn, "220 ready\r\n")
	for lines := bufio.NewScanner(conn); lines.Scan() && lines.Text() != "QUIT"; {
		fmt.Fprint(conn, "213 4096\r\n")
	}
}
