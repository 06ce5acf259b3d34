// A gateway for vehicle trackers, which speak fixed-size frames over TCP.
package main

import (
	"bufio"
	"encoding/binary"
	"expvar"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

type fix struct{ Vehicle, Seq, Lat, Lon uint32 }

var (
	positions sync.Map
	fixes     = expvar.NewInt("fixes")
)

type link struct {
	conn net.Conn
	acks chan uint32
}

func (l *link) recvLoop() {
	defer close(l.acks)
	in := bufio.NewReader(l.conn)
	for {
		var f fix
		if binary.Read(in, binary.BigEndian, &f) != nil {
			return
		}
		positions.Store(f.Vehicle, f)
		fixes.Add(1)
		l.acks <- f.Seq
	}
}

func (l *link) sendLoop() {
	defer l.conn.Close()
	for seq := range l.acks {
		l.conn.SetWriteDeadline(time.Now().Add(10 * time.Second))
		if binary.Write(l.conn, binary.BigEndian, seq) != nil {
			l.conn.Close() // Ends recvLoop, which closes acks.
		}
	}
}

func acceptTrackers(ln net.Listener) {
	for {
		l := &link{harness.Must(ln.Accept()), make(chan uint32)}
		go l.recvLoop()
		go l.sendLoop()
	}
}

func main() {
	harness.Drive(script)
	ln := harness.Must(net.Listen("tcp", "127.0.0.1:0"))
	go acceptTrackers(ln)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /address", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, ln.Addr()) })
	harness.Serve(routes)
}

var script = harness.Script{Usual: load.Clients(60, 0, func(id int) error {
	conn := load.Dial()
	for seq := uint32(1); ; seq++ {
		var ack uint32
		conn.SetDeadline(time.Now().Add(5 * time.Second))
		binary.Write(conn, binary.BigEndian, fix{uint32(id), seq, 5150 + seq, 12})
		if err := binary.Read(conn, binary.BigEndian, &ack); err != nil || ack != seq {
			return fmt.Errorf("ack %d for %d: %v", ack, seq, err)
		}
		load.About([]time.Duration{time.Second / 2, 2 * time.Second, 90 * time.Second}[id%3])
	}
})}
