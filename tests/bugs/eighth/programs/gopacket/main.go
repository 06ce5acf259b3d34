// A service that totals the traffic in saved packet captures. It closes a capture that takes too long to read.
package main

import (
	"fmt"
	"net/http"
	"os"
	"time"

	"example.net/services/harness"
	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
	"github.com/google/gopacket/pcapgo"
)

func nextBatch(source *gopacket.PacketSource) (batch []gopacket.Packet) {
	for packet := range source.Packets() {
		if batch = append(batch, packet); len(batch) == 100 {
			break
		}
	}
	return batch
}

func total(source *gopacket.PacketSource) (bytes int) {
	for batch := nextBatch(source); len(batch) > 0; batch = nextBatch(source) {
		for _, packet := range batch {
			bytes += packet.Metadata().Length
		}
		time.Sleep(50 * time.Millisecond) // Storing the batch.
	}
	return bytes
}

func summarise(w http.ResponseWriter, r *http.Request) {
	file := harness.Must(os.Open(r.PathValue("name") + ".pcap"))
	defer file.Close()
	limit := time.AfterFunc(1500*time.Millisecond, func() { file.Close() })
	defer limit.Stop()
	capture := harness.Must(pcapgo.NewReader(file))
	fmt.Fprint(w, total(gopacket.NewPacketSource(capture, capture.LinkType())))
}

func saveCapture(name string, packets int) {
	file := harness.Must(os.Create(name + ".pcap"))
	defer file.Close()
	capture, frame := pcapgo.NewWriter(file), make([]byte, 64)
	harness.Check(capture.WriteFileHeader(1500, layers.LinkTypeEthernet))
	for range packets {
		harness.Check(capture.WritePacket(gopacket.CaptureInfo{CaptureLength: len(frame), Length: len(frame)}, frame))
	}
}

func main() {
	harness.Drive(script)
	saveCapture("minute", 800)
	saveCapture("day", 8000)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /captures/{name}", summarise)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { go harness.Send("GET", "/captures/minute", "") },
	Trigger: func() { harness.Send("GET", "/captures/day", "") },
	Symptom: harness.Hang,
}
