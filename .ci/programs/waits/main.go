// Parks goroutines in every kind of wait and stack, and serves pprof to compare them with.
package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	_ "net/http/pprof"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
)

type job struct{ id int }

var never = make(chan struct{})

// With a waiter, the end of the Cond and the numbers after it look like the runtime's slice of goroutines.
var buffer struct {
	ready           sync.Cond
	limit, capacity int
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func channels() {
	full, empty := make(chan job, 3), make(chan string, 5)
	var none chan int
	go func() {
		for {
			full <- job{}
		}
	}()
	go func() {
		select {
		case full <- job{}:
			<-empty
		case <-empty:
		case <-time.After(time.Hour):
		}
	}()
	go func() {
		for range empty {
		}
	}()
	go func() {
		<-make(chan struct {
			Password string `default:"secret"`
		})
	}()
	go func() { <-none }()
	go func() { none <- 1 }()
	go func() { select {} }()
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
		defer cancel()
		<-ctx.Done()
	}()
}

func locks() {
	var mutex sync.Mutex
	var written, read sync.RWMutex
	var group sync.WaitGroup
	var once sync.Once
	mutex.Lock()
	written.Lock()
	read.RLock()
	group.Add(1)
	go mutex.Lock()
	go written.RLock()
	go read.Lock()
	go group.Wait()
	go func() {
		buffer.ready.L, buffer.limit, buffer.capacity = new(sync.Mutex), 1<<20, 1<<20
		buffer.ready.L.Lock()
		buffer.ready.Wait()
	}()
	for i := 0; i < 2; i++ {
		go once.Do(func() { <-never })
	}
}

func system() {
	go time.Sleep(time.Hour)
	go func() {
		runtime.LockOSThread()
		<-never
	}()
	go func() {
		reader, writer, err := os.Pipe()
		must(err)
		defer writer.Close()
		io.ReadAll(reader)
	}()
	go func() {
		var ends [2]int
		must(syscall.Pipe(ends[:]))
		for {
			syscall.Read(ends[0], make([]byte, 1))
		}
	}()
	time.AfterFunc(0, func() { <-never })
	runtime.SetFinalizer(new([64]byte), func(*[64]byte) { <-never })
	runtime.GC()
}

// crowd parks more goroutines than gdiff copies at a time.
func crowd() {
	for i := 0; i < 1000; i++ {
		go func(own chan int) { <-own }(make(chan int))
	}
}

func main() {
	crowd()
	channels()
	locks()
	stacks()
	system()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	time.Sleep(200 * time.Millisecond)
	fmt.Printf("http://%s\n", listener.Addr())
	must(http.Serve(listener, nil))
}
