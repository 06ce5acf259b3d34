// Loops starts goroutines that never stay in one wait, and prints their ids as JSON for .ci/proof to look up.
package main

import (
	"encoding/json"
	"net"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"
)

var (
	keptStop = make(chan struct{})
	kept     []net.Conn
	sum      int
)

func main() {
	jobs, gate := make(chan int), make(chan struct{})
	close(jobs)
	close(gate)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	// The peer closes two connections and resets a third.
	for i := 0; i < 3; i++ {
		kept = append(kept, must(net.Dial("tcp", listener.Addr().String())))
		peer := must(listener.Accept()).(*net.TCPConn)
		if i == 2 {
			check(peer.SetLinger(0))
		}
		check(peer.Close())
	}
	reader, writer, err := os.Pipe()
	check(err)
	check(writer.Close())
	go func() { _, _ = listener.Accept() }()
	check(json.NewEncoder(os.Stdout).Encode(map[string]int{
		"lost":   start(func() { tick(make(chan struct{})) }),
		"kept":   start(func() { tick(keptStop) }),
		"closed": start(func() { drain(jobs) }),
		"gated":  start(func() { poll(gate) }),
		"eof":    start(func() { read(reader) }),
	}))
	time.Sleep(time.Hour)
}

func start(loop func()) int {
	started := make(chan int)
	go func() {
		buffer := make([]byte, 64)
		started <- must(strconv.Atoi(strings.Fields(string(buffer[:runtime.Stack(buffer, false)]))[1]))
		loop()
	}()
	return <-started
}

//go:noinline
func tick(stop chan struct{}) {
	ticker := time.NewTicker(200 * time.Millisecond)
	for {
		select {
		case <-ticker.C:
		case <-stop:
			return
		}
	}
}

//go:noinline
func drain(jobs chan int) {
	for {
		select {
		case <-jobs:
		case <-keptStop:
			return
		}
	}
}

// poll is healthy: the channel that is closed is not the one that it receives from.
//
//go:noinline
func poll(gate chan struct{}) {
	<-gate
	defer runtime.KeepAlive(gate)
	for {
		select {
		case <-keptStop:
			return
		default:
			sum++
		}
	}
}

//go:noinline
func read(file *os.File) {
	for buffer := make([]byte, 64); ; {
		_, _ = file.Read(buffer)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
