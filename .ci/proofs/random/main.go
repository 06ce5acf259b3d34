// Random parks goroutines in random waits, and hands the means to wake each one to a random keeper, or drops it.
// It allocates all the while. When its input ends, every keeper wakes its waiter, and it prints who woke.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// waiter is what is known of one goroutine.
type waiter struct {
	ID     int
	Wait   string
	Keeper string
	// IsDead says that its waker was dropped, or is kept by a goroutine that is dead itself.
	IsDead bool
	// CouldBeCancelled says that it, or a waiter that keeps its waker, also waits on a context that stays alive.
	CouldBeCancelled bool
	Woke             bool
}

var (
	compares = flag.Bool("compare", false, "take Go's own leak profile before the release")
	random   *rand.Rand
	// released is closed when the keepers are to wake their waiters.
	released = make(chan struct{})
	waiters  []*waiter
	toWake   sync.WaitGroup
	garbage  atomic.Value
)

func main() {
	seed, count := flag.Int64("seed", 1, "decides the whole program"), flag.Int("waits", 300, "how many to start")
	flag.Parse()
	random = rand.New(rand.NewSource(*seed))
	go allocate()
	for i := 0; i < *count; i++ {
		startWait(func() {})
	}
	fmt.Println("ready")
	_, _ = io.Copy(io.Discard, os.Stdin)
	leaked := leakProfile()
	close(released)
	toWake.Wait()
	if err := json.NewEncoder(os.Stdout).Encode(map[string]any{"waiters": waiters, "leaked": leaked}); err != nil {
		panic(err)
	}
}

// startWait starts a goroutine that calls then if it is ever woken, and returns what is known of it.
//
//go:noinline
func startWait(then func()) *waiter {
	kind, keeper := waits[random.Intn(len(waits))], keepers[random.Intn(len(keepers))]
	wait, wake := kind.make()
	record := &waiter{Wait: kind.name, Keeper: keeper.name, CouldBeCancelled: kind.name == reply}
	waiters = append(waiters, record)
	for i := random.Intn(4); i > 0; i-- {
		wake = wrappers[random.Intn(len(wrappers))](wake)
	}
	if other := keeper.keep(wake); other != nil {
		record.IsDead = other.IsDead
		record.CouldBeCancelled = record.CouldBeCancelled || other.CouldBeCancelled
	}
	if !record.IsDead {
		toWake.Add(1)
	}
	started := make(chan struct{})
	go func() {
		record.ID = ownID()
		close(started)
		wait()
		record.Woke = true
		then()
		toWake.Done()
	}()
	<-started
	return record
}

func ownID() int {
	header := make([]byte, 64)
	id, _ := strconv.Atoi(strings.Fields(string(header[:runtime.Stack(header, false)]))[1])
	return id
}

// allocate keeps the collector busy, so that spans and objects are freed and used again.
func allocate() {
	for {
		var list []any
		for size := 1; size < 200; size++ {
			list = append(list, make([]*int, size%40), make(chan int), &struct{ next []any }{list})
		}
		garbage.Store(list)
		time.Sleep(time.Millisecond)
	}
}

// leakProfile gives the goroutines that Go's own detector calls leaked, or nil if it is absent or not wanted.
func leakProfile() []int {
	profile := pprof.Lookup("goroutineleak")
	if profile == nil || !*compares {
		return nil
	}
	var dump strings.Builder
	if err := profile.WriteTo(&dump, 2); err != nil {
		panic(err)
	}
	ids := []int{}
	for _, header := range regexp.MustCompile(`goroutine (\d+) \[.*\(leaked\)`).FindAllStringSubmatch(dump.String(), -1) {
		id, _ := strconv.Atoi(header[1])
		ids = append(ids, id)
	}
	return ids
}
