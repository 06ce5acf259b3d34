// A keeper of DNS zones, which reloads a zone only when its serial number has changed.
package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"sync"
	"time"

	"example.net/services/harness"
	"github.com/miekg/dns"
)

var sources sync.Map // From a zone's name to its text.

type zone struct {
	serial  uint32
	records []dns.RR
}

// parse returns nil if the text has the serial number of the zone in use.
func parse(name string, text []byte, inUse *zone) (*zone, error) {
	fresh := &zone{}
	for token := range dns.ParseZone(bytes.NewReader(text), name+".", name) {
		if token.Error != nil {
			return nil, token.Error
		}
		if soa, ok := token.RR.(*dns.SOA); ok {
			if inUse != nil && soa.Serial == inUse.serial {
				return nil, nil
			}
			fresh.serial = soa.Serial
		}
		fresh.records = append(fresh.records, token.RR)
	}
	return fresh, nil
}

func reloadZones() {
	zones := map[string]*zone{}
	for range time.Tick(700 * time.Millisecond) {
		for key, text := range sources.Range {
			name := key.(string)
			if fresh, err := parse(name, text.([]byte), zones[name]); err != nil {
				log.Println(err)
			} else if fresh != nil {
				zones[name] = fresh
			}
		}
	}
}

func upload(_ http.ResponseWriter, r *http.Request) {
	if text, err := io.ReadAll(r.Body); err == nil {
		sources.Store(r.PathValue("name"), text)
	}
}

func main() {
	harness.Drive(script)
	go reloadZones()
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /zones/{name}", upload)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(turn int) { harness.Send("PUT", "/zones/small.example", zoneText(turn/8, 50)) },
	Trigger: func() { harness.Send("PUT", "/zones/large.example", zoneText(1, 11_000)) },
	Symptom: harness.Leak,
}

func zoneText(serial, hosts int) string {
	text := fmt.Appendf(nil, "@ 60 IN SOA ns admin %d 60 60 60 60\n", serial)
	for host := range hosts {
		text = fmt.Appendf(text, "host%d 60 IN A 192.0.2.1\n", host)
	}
	return string(text)
}
