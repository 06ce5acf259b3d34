// Has a goroutine for each kind of motion. The collector runs often.
package main

import (
	"encoding/json"
	"fmt"
	"runtime"
	"sync"
	"syscall"
	"time"
)

const beat = 100 * time.Millisecond

type (
	unserved struct{}
	served   struct{}
	buffered struct{}
)

var (
	never          = make(chan struct{})
	held, convoy   sync.Mutex
	rows, receipts = make(chan served), make(chan int)
	total          int
)

func pipe() (reader, writer int) {
	var ends [2]int
	if err := syscall.Pipe(ends[:]); err != nil {
		panic(err)
	}
	return ends[0], ends[1]
}

func slowlyReadPipe() int {
	reader, writer := pipe()
	go func() {
		for chunk := make([]byte, 4096); ; time.Sleep(beat / 2) {
			syscall.Read(reader, chunk)
		}
	}()
	return writer
}

func growStack(depth int) {
	var padding [256]int
	if depth > 0 {
		growStack(depth - 1)
	}
	total += padding[depth%len(padding)]
}

// The collector halves its stack each time that it runs.
func onShrinkingStack() {
	growStack(4000)
	<-never
}

func atLock() { held.Lock() }

func inSystemCall() {
	reader, _ := pipe()
	for {
		syscall.Read(reader, make([]byte, 1))
	}
}

func byTimeouts(requests chan unserved) {
	for ticker := time.NewTicker(beat); ; {
		select {
		case requests <- unserved{}:
		case <-ticker.C:
		}
	}
}

func byRoom(queue chan buffered) {
	for {
		select {
		case queue <- buffered{}:
		case <-never:
		}
	}
}

// Go counts a goroutine's runs in one byte.
func inBurstsOf256() {
	for {
		rows <- served{}
		<-receipts
	}
}

func inManySystemCalls(writer int) {
	for chunk := make([]byte, 4096); ; {
		syscall.Write(writer, chunk)
	}
}

func inOneSystemCall(writer int) {
	for chunk := make([]byte, 8<<20); ; {
		syscall.Write(writer, chunk)
	}
}

func throughConvoy() {
	for {
		convoy.Lock()
		time.Sleep(beat)
		convoy.Unlock()
	}
}

//go:noinline
func withoutCalls() {
	for count := 0; count >= 0; count = (count + 1) & 0xff {
	}
}

//go:noinline
func readingClock() {
	for start := time.Now(); time.Since(start) < time.Hour; {
	}
}

//go:noinline
func allocating() {
	for {
		var value any
		json.Unmarshal([]byte(`{"a": [1, {"b": [2, 3]}], "c": "d"}`), &value)
	}
}

//go:noinline
func callThroughValue(spin func()) {
	spin()
}

func main() {
	// The spinning goroutines must not keep the others from running.
	runtime.GOMAXPROCS(8)
	held.Lock()
	queue := make(chan buffered, 64)
	go onShrinkingStack()
	go atLock()
	go inSystemCall()
	go byTimeouts(make(chan unserved))
	go byRoom(queue)
	go inBurstsOf256()
	go inManySystemCalls(slowlyReadPipe())
	go inOneSystemCall(slowlyReadPipe())
	for i := 0; i < 3; i++ {
		go throughConvoy()
	}
	go callThroughValue(withoutCalls)
	go callThroughValue(readingClock)
	go callThroughValue(allocating)
	time.Sleep(beat)
	fmt.Println("ready")
	for ; ; time.Sleep(3 * beat) {
		for i := 0; i < 256; i++ {
			<-rows
			receipts <- 1
		}
		<-queue
		runtime.GC()
	}
}
