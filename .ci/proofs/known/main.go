// Known parks goroutines in waits whose facts are known, and prints those facts as JSON for .ci/proof to compare.
package main

import (
	"encoding/json"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
)

// facts is what must be found for one goroutine. Other goroutines are given by name.
type facts map[string]any

var (
	mu       sync.Mutex
	ids      = map[string]int{}
	expected = map[string]facts{}
)

func main() {
	alarms()
	contexts()
	outside()
	holders()
	releasers()
	wakers()
	if err := json.NewEncoder(os.Stdout).Encode(map[string]any{"ids": ids, "expected": expected}); err != nil {
		panic(err)
	}
	time.Sleep(time.Hour)
}

// park runs wait in a new goroutine, and returns once that is blocked.
func park(name string, want facts, wait func()) {
	started := make(chan int)
	go func() {
		started <- ownID()
		wait()
	}()
	expect(name, want, <-started)
}

func ownID() int { return must(strconv.Atoi(strings.Fields(stacks(false))[1])) }

// expect notes what must be found for a goroutine, and returns once that is blocked.
func expect(name string, want facts, id int) {
	mu.Lock()
	ids[name], expected[name] = id, want
	mu.Unlock()
	for isActive(id) {
		time.Sleep(time.Millisecond)
	}
}

func isActive(id int) bool {
	_, state, _ := strings.Cut(stacks(true), "\ngoroutine "+strconv.Itoa(id)+" [")
	return strings.HasPrefix(state, "runn") || strings.HasPrefix(state, "GC ")
}

var buffer = make([]byte, 1<<20)

func stacks(all bool) string {
	return string(buffer[:runtime.Stack(buffer, all)])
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

// kept holds what must stay within reach of a global variable.
var kept []any

func keep[T any](value T) T {
	kept = append(kept, value)
	return value
}
