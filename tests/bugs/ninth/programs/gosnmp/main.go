// A service that counts the ports of four switches in rounds, and serves the last counts.
package main

import (
	"fmt"
	"log"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.net/services/harness"
	"github.com/gosnmp/gosnmp"
)

const portTable = ".1.3.6.1.2.1.2.2.1.1"

var ports sync.Map

func survey(name string) {
	agent := netip.MustParseAddrPort(harness.PeerAddress())
	device := gosnmp.GoSNMP{
		Transport: "tcp", Target: agent.Addr().String(), Port: agent.Port(),
		Version: gosnmp.Version2c, Community: name, Timeout: 2 * time.Second,
	}
	harness.Check(device.Connect())
	defer device.Conn.Close()
	rows, err := device.BulkWalkAll(portTable)
	if err != nil {
		log.Print(err)
		return
	}
	ports.Store(name, len(rows))
}

func round() {
	defer harness.Job()()
	var surveys sync.WaitGroup
	for _, name := range []string{"attic", "cellar", "hall", "yard"} {
		surveys.Add(1)
		go func() {
			defer surveys.Done()
			survey(name)
		}()
	}
	surveys.Wait()
}

func main() {
	harness.Drive(script)
	go func() {
		for range time.Tick(900 * time.Millisecond) {
			round()
		}
	}()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /ports", func(w http.ResponseWriter, _ *http.Request) {
		for name, count := range ports.Range {
			fmt.Fprintln(w, name, count)
		}
	})
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("GET", "/ports", "") },
	Peer:    playAgent,
	Symptom: harness.Hang,
}

func playAgent(conn net.Conn) {
	defer conn.Close()
	const lastPort, perAnswer = 12, 4
	for buffer := make([]byte, 2048); ; {
		size, err := conn.Read(buffer)
		if err != nil {
			return
		}
		packet := harness.Must(new(gosnmp.GoSNMP).SnmpDecodePacket(buffer[:size]))
		after, _ := strconv.Atoi(strings.TrimPrefix(packet.Variables[0].Name, portTable+"."))
		if after == lastPort && harness.Triggered() && packet.Community == "yard" {
			after = 0
		}
		packet.PDUType, packet.Variables = gosnmp.GetResponse, nil
		for port := after + 1; port <= after+perAnswer; port++ {
			row := gosnmp.SnmpPDU{Name: fmt.Sprint(portTable, ".", port), Type: gosnmp.Integer, Value: port}
			if port > lastPort {
				row.Type, row.Value = gosnmp.EndOfMibView, nil
			}
			packet.Variables = append(packet.Variables, row)
		}
		time.Sleep(60 * time.Millisecond)
		conn.Write(harness.Must(packet.MarshalMsg()))
	}
}
