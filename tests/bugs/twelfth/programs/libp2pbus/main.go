// A service that keeps a table of connected devices, and tells its router of each change over an event bus.
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"sync"

	"example.net/services/harness"
	"github.com/libp2p/go-eventbus"
	"github.com/libp2p/go-libp2p-core/event"
)

type connected struct{ device string }

type table struct {
	changes  event.Emitter
	mu       sync.RWMutex
	gateways map[string]string
}

func (t *table) connect(_ http.ResponseWriter, r *http.Request) {
	devices := strings.Fields(string(harness.Must(io.ReadAll(r.Body))))
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, device := range devices {
		t.gateways[device] = r.PathValue("gateway")
		harness.Check(t.changes.Emit(connected{device}))
	}
}

func (t *table) gateway(device string) string {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.gateways[device]
}

func (t *table) locate(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintln(w, t.gateway(r.PathValue("device")))
}

func (t *table) updateRoutes(changes event.Subscription) {
	for change := range changes.Out() {
		device := change.(connected).device
		log.Print(device, " is reached through ", t.gateway(device))
	}
}

func main() {
	harness.Drive(script)
	bus := eventbus.NewBus()
	t := &table{changes: harness.Must(bus.Emitter(new(connected))), gateways: map[string]string{}}
	go t.updateRoutes(harness.Must(bus.Subscribe(new(connected))))
	routes := http.NewServeMux()
	routes.HandleFunc("POST /gateways/{gateway}", t.connect)
	routes.HandleFunc("GET /devices/{device}", t.locate)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("POST", "/gateways/hall", fmt.Sprintf("lamp%d switch%d", turn%20, turn%20))
		harness.Send("GET", "/devices/lamp0", "")
	},
	Trigger: func() {
		var devices strings.Builder
		for i := range 60 {
			fmt.Fprintf(&devices, "sensor%d ", i)
		}
		harness.Send("POST", "/gateways/warehouse", devices.String())
	},
	Symptom: harness.Hang,
}
