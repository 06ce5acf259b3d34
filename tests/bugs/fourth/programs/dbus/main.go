// A service that asks a supervisor on a message bus to reload a unit, and waits for the first word of it.
package main

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/godbus/dbus"
)

type supervisor struct {
	bus     *dbus.Conn
	journal *os.File
}

func (s supervisor) reload(w http.ResponseWriter, r *http.Request) {
	signals := make(chan *dbus.Signal, 1)
	s.bus.Signal(signals)
	defer s.bus.RemoveSignal(signals)
	harness.Check(s.bus.Emit("/units", "net.example.Units.Reload", r.PathValue("unit")))
	select {
	case signal := <-signals:
		time.Sleep(20 * time.Millisecond) // Letting the unit settle.
		fmt.Fprintln(s.journal, r.PathValue("unit"), signal.Name)
	case <-time.After(2 * time.Second):
		http.Error(w, "no word from the supervisor", http.StatusGatewayTimeout)
	}
}

func main() {
	harness.Drive(script)
	bus := harness.Must(dbus.NewConn(harness.Must(net.Dial("tcp", harness.PeerAddress()))))
	harness.Check(bus.Auth([]dbus.Auth{dbus.AuthExternal("1000")}))
	s := supervisor{bus, harness.Must(os.Create("journal"))}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /units/{unit}/reload", s.reload)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/units/printer/reload", "") },
	Peer:    messageBus,
	Symptom: harness.Leak,
}

func messageBus(conn net.Conn) {
	defer conn.Close()
	in := bufio.NewReader(conn)
	for line := ""; line != "BEGIN\r\n"; {
		line = harness.Must(in.ReadString('\n'))
		if strings.HasPrefix(line, "\x00AUTH") {
			fmt.Fprint(conn, "REJECTED EXTERNAL\r\n")
		} else if strings.HasPrefix(line, "AUTH") {
			fmt.Fprint(conn, "OK 0123456789abcdef0123456789abcdef\r\n")
		}
	}
	for {
		message, err := dbus.DecodeMessage(in)
		if err != nil {
			return
		}
		message.Headers[dbus.FieldMember] = dbus.MakeVariant("Changed")
		changes := 1
		if harness.Triggered() {
			changes = 3
		}
		for range changes {
			message.EncodeTo(conn, binary.LittleEndian)
		}
	}
}
