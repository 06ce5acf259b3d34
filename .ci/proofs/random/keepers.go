package main

import (
	"runtime"
	"sync"
	"time"
)

// A keeper holds wake until the release and then calls it. It returns the waiter whose fate decides that, if any.
type keeper struct {
	name string
	keep func(wake func()) *waiter
}

var (
	keepers []keeper
	global  sync.Map
)

func init() {
	drop := keeper{"nobody", func(func()) *waiter { return &waiter{IsDead: true} }}
	chain := keeper{"waiter", startWait}
	keepers = append(keepers, drop, drop, drop, drop, chain, chain, chain, chain)
	addKeeper("global", inGlobal)
	addKeeper("parked", whileParked)
	addKeeper("deferred", whileDeferred)
	addKeeper("timer", inTimer)
	addKeeper("finalizer", inFinalizer)
	addKeeper("relay", inRelay)
	addKeeper("successors", inSuccessors)
	addKeeper("juggler", inJuggler)
	addKeeper("queue", inQueue)
	addKeeper("map", inMap)
	addKeeper("growing stack", onGrowingStack)
	addKeeper("spinner", inSpinner)
}

func addKeeper(name string, keep func(func())) {
	keepers = append(keepers, keeper{name, func(wake func()) *waiter {
		keep(wake)
		return nil
	}})
}

func isReleased() bool {
	select {
	case <-released:
		return true
	default:
		return false
	}
}

// pace gives a pause between two moves of a pointer, from far shorter than a sweep to longer than one.
func pace() time.Duration {
	return time.Millisecond << random.Intn(8)
}

// cell is where a keeper puts a waker. Taking it out leaves no copy.
type cell struct{ wake func() }

//go:noinline
func move(to, from *cell) { to.wake, from.wake = from.wake, nil }

func inGlobal(wake func()) {
	key := len(waiters)
	global.Store(key, wake)
	go whenReleased(func() {
		value, _ := global.Load(key)
		value.(func())()
	})
}

func whenReleased(wake func()) {
	<-released
	wake()
}

func whileParked(wake func()) { go whenReleased(wake) }

func whileDeferred(wake func()) {
	go func() {
		for i := 0; i < 1; i++ {
			defer wake()
		}
		<-released
	}()
}

func inTimer(wake func()) {
	pause := pace()
	var fire func()
	fire = func() {
		if isReleased() {
			wake()
		} else {
			time.AfterFunc(pause, fire)
		}
	}
	fire()
}

// The object is garbage throughout, and its finalizer puts itself back until the release.
func inFinalizer(wake func()) {
	var finalize func(*cell)
	finalize = func(c *cell) {
		if isReleased() {
			go c.wake()
		} else {
			runtime.SetFinalizer(c, finalize)
		}
	}
	runtime.SetFinalizer(&cell{wake}, finalize)
}

// Goroutines pass it around a ring of channels.
func inRelay(wake func()) {
	ring, pause := make([]chan func(), 2+random.Intn(3)), pace()
	for i := range ring {
		ring[i] = make(chan func(), random.Intn(2))
	}
	for i := range ring {
		go func(in, out chan func()) {
			for relay(in, out, pause) {
			}
		}(ring[i], ring[(i+1)%len(ring)])
	}
	ring[0] <- wake
}

//go:noinline
func relay(in, out chan func(), pause time.Duration) bool {
	wake := <-in
	if time.Sleep(pause); isReleased() {
		wake()
		return false
	}
	out <- wake
	return true
}

// Each goroutine hands it to a new one and ends.
func inSuccessors(wake func()) { go succeed(wake, pace()) }

func succeed(wake func(), pause time.Duration) {
	if time.Sleep(pause); isReleased() {
		wake()
	} else {
		go succeed(wake, pause)
	}
}

// It moves between objects of different sizes, which lie far apart, and is never on a stack.
func inJuggler(wake func()) {
	cells, pause := []*cell{{wake}, &make([]cell, 40)[7], &make([]cell, 5000)[9]}, pace()
	go func() {
		at := 0
		for ; !isReleased(); at = (at + 1) % len(cells) {
			move(cells[(at+1)%len(cells)], cells[at])
			time.Sleep(pause)
		}
		cells[at].wake()
	}()
}

// It moves to the back of a queue whose array is replaced all the time.
func inQueue(wake func()) {
	queue, pause := &struct{ cells []cell }{[]cell{{wake}}}, pace()
	go func() {
		for !isReleased() {
			queue.cells = append(queue.cells, cell{})
			move(&queue.cells[1], &queue.cells[0])
			queue.cells = queue.cells[1:]
			time.Sleep(pause)
		}
		queue.cells[0].wake()
	}()
}

// It stays in a map that keeps growing, and is then replaced.
func inMap(wake func()) {
	box, pause := &struct{ entries map[int]func() }{map[int]func(){0: wake}}, pace()
	go func() {
		for !isReleased() {
			if box.entries[len(box.entries)] = nil; len(box.entries) > 100 {
				box.entries = map[int]func(){0: box.entries[0]}
			}
			time.Sleep(pause)
		}
		box.entries[0]()
	}()
}

// Its keeper's stack is moved as it grows, and again as the collector shrinks it.
func onGrowingStack(wake func()) {
	go func(pause time.Duration) {
		for !isReleased() {
			descend(200)
			time.Sleep(10 * pause)
		}
		wake()
	}(pace())
}

//go:noinline
func descend(depth int) int {
	var padding [16]int
	if depth == 0 {
		return 0
	}
	return descend(depth-1) + padding[depth%len(padding)]
}

var spinner sync.Once

// The first keeper of this kind computes for much of the time. More would leave the rest no CPU.
func inSpinner(wake func()) {
	keep := whileParked
	spinner.Do(func() { keep = func(wake func()) { go spin(wake) } })
	keep(wake)
}

func spin(wake func()) {
	for !isReleased() {
		for i := 0; i < 2e7; i++ {
		}
		time.Sleep(20 * time.Millisecond)
	}
	wake()
}
