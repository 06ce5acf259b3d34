// A service that has uploads checked by a virus scanner before it accepts them.
package main

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/dutchcoders/go-clamd"
)

type gate struct{ scanner *clamd.Clamd }

func (g gate) upload(w http.ResponseWriter, r *http.Request) {
	abort := make(chan bool)
	clean := true
	for result := range harness.Must(g.scanner.ScanStream(r.Body, abort)) {
		clean = clean && result.Status == clamd.RES_OK
	}
	if !clean {
		http.Error(w, "rejected", http.StatusUnprocessableEntity)
		return
	}
	close(abort)
	fmt.Fprint(w, "accepted")
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /uploads", gate{clamd.NewClamd("tcp://" + harness.PeerAddress())}.upload)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		go harness.Send("POST", "/uploads", "minutes of the meeting")
		if harness.Triggered() && turn%3 == 0 {
			go harness.Send("POST", "/uploads", "a sheet with a macro")
		}
	},
	Peer:    playScanner,
	Symptom: harness.Leak,
}

func playScanner(conn net.Conn) {
	defer conn.Close()
	in := bufio.NewReader(conn)
	in.ReadString('\n')
	var file strings.Builder
	for size := uint32(0); binary.Read(in, binary.BigEndian, &size) == nil && size > 0; {
		io.CopyN(&file, in, int64(size))
	}
	time.Sleep(70 * time.Millisecond)
	if strings.Contains(file.String(), "macro") {
		fmt.Fprintln(conn, "stream: Macro FOUND")
		return
	}
	fmt.Fprintln(conn, "stream: OK")
}
