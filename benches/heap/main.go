// A server with a large heap of small objects that are linked at random, and one leaked goroutine.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand"
	"net"
	"net/http"
	"runtime"
	"runtime/debug"
	"time"
	"unsafe"
)

type node struct {
	next, other *node
	wake        chan int
	value       int
}

type request struct {
	parent *request
	reply  chan int
}

var list *node

func main() {
	megabytes := flag.Int("megabytes", 1024, "the size of the heap")
	isBuried := flag.Bool("buried", false, "also wait on a channel at the far end of the list")
	moving := flag.Int("moving", 0, "how many more wait on channels that keep moving about the heap")
	flag.Parse()
	debug.SetGCPercent(-1)
	last := fill(*megabytes << 20 / int(unsafe.Sizeof(node{})))
	if *isBuried {
		last.wake = make(chan int)
		go func(wake chan int) { <-wake }(last.wake)
	}
	if *moving > 0 {
		go move(*moving)
	}
	go leak(&request{parent: &request{reply: make(chan int)}})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	http.HandleFunc("/ping", func(http.ResponseWriter, *http.Request) {})
	fmt.Println(listener.Addr())
	log.Fatal(http.Serve(listener, nil))
}

// fill returns the end of the list. Each node also points at one from anywhere in the heap.
func fill(count int) *node {
	last := &node{}
	list = last
	samples := make([]*node, 1<<16)
	for i := 1; i < count; i++ {
		list = &node{next: list, other: samples[rand.Intn(len(samples))]}
		if place := rand.Intn(i); place < len(samples) {
			samples[place] = list
		}
	}
	return last
}

// move parks goroutines, and carries the channel of each from node to node.
func move(count int) {
	var places []*node
	for i, n := 0, list; n != nil; i, n = i+1, n.next {
		if i%100 == 1 {
			places = append(places, n)
		}
	}
	held := make([]int, count)
	for i := range held {
		held[i] = i
		places[i].wake = make(chan int)
		go func(wake chan int) { <-wake }(places[i].wake)
	}
	for range time.Tick(10 * time.Millisecond) {
		for i, from := range held {
			if to := rand.Intn(len(places)); places[to].wake == nil {
				places[to].wake, places[from].wake, held[i] = places[from].wake, nil, to
			}
		}
	}
}

func leak(r *request) {
	<-r.parent.reply
	runtime.KeepAlive(r)
}
