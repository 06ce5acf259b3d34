// A service that offers a boot image over TFTP on a single port, until the rollout is ended.
package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/pin/tftp/v3"
)

type rollout struct {
	server  *tftp.Server
	socket  net.PacketConn
	serving sync.WaitGroup
}

func sendImage(_ string, to io.ReaderFrom) error {
	_, err := to.ReadFrom(strings.NewReader(strings.Repeat("boot", 900)))
	return err
}

func (o *rollout) serve() {
	defer o.serving.Done()
	harness.Check(o.server.Serve(o.socket))
}

func (o *rollout) end(http.ResponseWriter, *http.Request) {
	o.server.Shutdown()
	o.serving.Wait()
}

func main() {
	harness.Drive(script)
	o := &rollout{server: tftp.NewServer(sendImage, nil), socket: harness.Must(net.ListenPacket("udp", "127.0.0.1:0"))}
	o.server.EnableSinglePort()
	o.serving.Add(1)
	go o.serve()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /rollout", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, o.socket.LocalAddr()) })
	routes.HandleFunc("DELETE /rollout", o.end)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		address := outside.Get("/rollout")
		if turn%3 == 0 && !harness.Triggered() {
			client := harness.Must(tftp.NewClient(address))
			harness.Must(harness.Must(client.Receive("image", "octet")).WriteTo(io.Discard))
		}
	},
	Trigger: func() {
		time.Sleep(2 * time.Second) // The last machine has booted.
		harness.Send("DELETE", "/rollout", "")
	},
	Symptom: harness.Hang,
}
