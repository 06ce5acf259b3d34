// A server with many parked goroutines.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	_ "net/http/pprof"
	"sync"
	"time"
)

type session struct{ inbox, done chan int }

//go:noinline
func (s *session) next() {
	select {
	case <-s.inbox:
	case <-s.done:
	}
}

func (s *session) serve(started *sync.WaitGroup) {
	started.Done()
	s.next()
}

func main() {
	count := flag.Int("goroutines", 100_000, "how many to park")
	waking := flag.Int("waking", 0, "how many more wake ten times a second")
	flag.Parse()
	var started sync.WaitGroup
	started.Add(*count)
	done := make(chan int)
	for i := 0; i < *count; i++ {
		go (&session{make(chan int), done}).serve(&started)
	}
	started.Wait()
	for i := 0; i < *waking; i++ {
		go func() {
			for {
				time.Sleep(100 * time.Millisecond)
			}
		}()
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	http.HandleFunc("/ping", func(http.ResponseWriter, *http.Request) {})
	fmt.Println(listener.Addr())
	log.Fatal(http.Serve(listener, nil))
}
