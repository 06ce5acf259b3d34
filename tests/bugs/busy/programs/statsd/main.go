// A metrics aggregator that batches counters for a time-series store.
package main

import (
	"bufio"
	"bytes"
	"expvar"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"time"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

var flushed = expvar.NewInt("samples")

type shard struct {
	in    chan string
	drain chan chan map[string]int
}

func (s shard) aggregate() {
	counts := map[string]int{}
	for {
		select {
		case name := <-s.in:
			counts[name]++
		case reply := <-s.drain:
			reply <- counts
			counts = map[string]int{}
		}
	}
}

func receive(sock net.PacketConn, shards []shard) {
	buf := make([]byte, 1500)
	for {
		n, _, err := sock.ReadFrom(buf)
		harness.Check(err)
		name, _, _ := bytes.Cut(buf[:n], []byte(":"))
		shards[crc32.ChecksumIEEE(name)%uint32(len(shards))].in <- string(name)
	}
}

func flushEvery(interval time.Duration, shards []shard, store net.Conn) {
	out := bufio.NewWriter(store)
	for now := range time.Tick(interval) {
		for _, s := range shards {
			reply := make(chan map[string]int)
			s.drain <- reply
			for name, count := range <-reply {
				fmt.Fprintln(out, name, count, now.Unix())
				flushed.Add(int64(count))
			}
		}
		harness.Check(out.Flush())
	}
}

func main() {
	harness.Drive(script)
	shards := make([]shard, 8)
	for i := range shards {
		shards[i] = shard{make(chan string, 256), make(chan chan map[string]int)}
		go shards[i].aggregate()
	}
	store := harness.Must(net.Dial("tcp", harness.PeerAddress()))
	sock := harness.Must(net.ListenPacket("udp", "127.0.0.1:0"))
	fmt.Fprintln(store, sock.LocalAddr())
	for range 4 {
		go receive(sock, shards)
	}
	go flushEvery(2*time.Second, shards, store)
	harness.Serve(http.NewServeMux())
}

var script = harness.Script{Peer: func(store net.Conn) {
	var address string
	harness.Must(fmt.Fscanln(store, &address))
	go io.Copy(io.Discard, store)
	for sock := harness.Must(net.Dial("udp", address)); ; load.About(8 * time.Millisecond) {
		fmt.Fprintf(sock, "hits.%d:1|c", rand.N(40))
	}
}}
