// A service that asks a warehouse terminal to confirm each parcel with the Enter key.
package main

import (
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"github.com/gdamore/tcell/v2"
	"github.com/gdamore/tcell/v2/terminfo"
)

// A terminal is a tcell.Tty at the other end of a connection.
type terminal struct{ net.Conn }

func (terminal) Start() error                  { return nil }
func (terminal) Stop() error                   { return nil }
func (t terminal) Drain() error                { return t.SetReadDeadline(time.Now()) }
func (terminal) NotifyResize(func())           {}
func (terminal) WindowSize() (int, int, error) { return 40, 8, nil }

func confirm(_ http.ResponseWriter, r *http.Request) {
	conn := harness.Must(net.Dial("tcp", harness.PeerAddress()))
	defer conn.Close()
	kind := *harness.Must(terminfo.LookupTerminfo("xterm"))
	screen := harness.Must(tcell.NewTerminfoScreenFromTtyTerminfo(terminal{conn}, &kind))
	harness.Check(screen.Init())
	defer screen.Fini()
	show(screen, "Ship "+r.PathValue("parcel")+"?")
	for {
		if key, isKey := screen.PollEvent().(*tcell.EventKey); isKey && key.Key() == tcell.KeyEnter {
			break
		}
	}
	show(screen, "Confirmed, thank you.")
	time.Sleep(200 * time.Millisecond) // Time to read it.
}

func show(screen tcell.Screen, text string) {
	for column, letter := range text {
		screen.SetContent(column, 0, letter, nil, tcell.StyleDefault)
	}
	screen.Show()
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /parcels/{parcel}/confirm", confirm)
	harness.Serve(routes)
}

var pasteNext atomic.Bool

var script = harness.Script{
	Usual: func(turn int) {
		if turn%2 == 0 {
			go harness.Send("POST", "/parcels/p71/confirm", "")
		}
	},
	Trigger: func() { pasteNext.Store(true) },
	Peer: func(conn net.Conn) {
		defer conn.Close()
		time.Sleep(150 * time.Millisecond)
		keys := "\r"
		if pasteNext.Swap(false) {
			keys += strings.Repeat("a manifest pasted by mistake ", 100)
		}
		io.WriteString(conn, keys)
		io.Copy(io.Discard, conn)
	},
	Symptom: harness.Hang,
}
