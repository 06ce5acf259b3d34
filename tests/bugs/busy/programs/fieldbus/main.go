// A plant monitor that polls meters on a shared half-duplex bus.
package main

import (
	"bufio"
	"expvar"
	"fmt"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

var readings = expvar.NewInt("readings")

type Bus struct {
	sync.Mutex
	port net.Conn
	rd   *bufio.Reader
}

func (b *Bus) ReadRegister(unit, register int) (value int, err error) {
	b.Lock()
	defer b.Unlock()
	b.port.SetDeadline(time.Now().Add(5 * time.Second))
	if _, err = fmt.Fprintln(b.port, unit, register); err != nil {
		return 0, err
	}
	_, err = fmt.Fscanln(b.rd, &value)
	time.Sleep(10 * time.Millisecond) // The silent interval between frames.
	return value, err
}

type Meter struct {
	Unit  int
	Watts atomic.Int64
}

func (m *Meter) Poll(bus *Bus) {
	for range time.Tick(time.Second) {
		watts, err := bus.ReadRegister(m.Unit, 3060)
		if err != nil {
			log.Println("error:", err)
			continue
		}
		m.Watts.Store(int64(watts))
		readings.Add(1)
	}
}

func main() {
	harness.Drive(script)
	port := harness.Must(net.Dial("tcp", harness.PeerAddress()))
	bus := &Bus{port: port, rd: bufio.NewReader(port)}
	meters := make([]Meter, 14)
	for i := range meters {
		meters[i].Unit = i + 1
		go meters[i].Poll(bus)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /power", func(w http.ResponseWriter, _ *http.Request) {
		for i := range meters {
			fmt.Fprintln(w, meters[i].Unit, meters[i].Watts.Load())
		}
	})
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("GET", "/power", "") },
	Peer:  load.Lines(70*time.Millisecond, func(string) string { return fmt.Sprint(900 + rand.N(200)) }),
}
