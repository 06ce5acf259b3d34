package main

import (
	"context"
	"sync"
	"time"
)

// guarded has a pointer, so that the allocator gives it an object of its own.
type guarded struct {
	owner *int
	mutex sync.Mutex
	table sync.RWMutex
	group sync.WaitGroup
}

const reply = "reply beside a context"

// program is never cancelled, but could be.
var program, stop = context.WithCancel(context.Background())

// waits make a way to block, and the only way to end it.
var waits = []struct {
	name string
	make func() (wait, wake func())
}{
	{"receive", func() (func(), func()) {
		c := make(chan *int)
		return func() { <-c }, func() { c <- nil }
	}},
	{"range", func() (func(), func()) {
		c := make(chan int, 3)
		return func() {
			for range c {
			}
		}, func() { close(c) }
	}},
	{"send", func() (func(), func()) {
		c := make(chan string, 1)
		c <- "first"
		return func() { c <- "second" }, func() { <-c }
	}},
	{"select", func() (func(), func()) {
		a, b := make(chan int), make(chan error)
		return func() {
			select {
			case a <- 1:
			case <-b:
			}
		}, func() { close(b) }
	}},
	{"context", func() (func(), func()) {
		ctx, cancel := context.WithCancel(context.Background())
		return func() { <-ctx.Done() }, cancel
	}},
	{reply, func() (func(), func()) {
		answer := make(chan int)
		return func() {
			select {
			case <-answer:
			case <-program.Done():
				stop()
			}
		}, func() { answer <- 1 }
	}},
	{"stopped timer", func() (func(), func()) {
		timer := time.NewTimer(time.Hour)
		timer.Stop()
		return func() { <-timer.C }, func() { timer.Reset(0) }
	}},
	{"mutex", func() (func(), func()) {
		g := &guarded{}
		g.mutex.Lock()
		return g.mutex.Lock, g.mutex.Unlock
	}},
	{"reader", func() (func(), func()) {
		g := &guarded{}
		g.table.Lock()
		return g.table.RLock, g.table.Unlock
	}},
	{"writer", func() (func(), func()) {
		g := &guarded{}
		g.table.RLock()
		return g.table.Lock, g.table.RUnlock
	}},
	{"wait group", func() (func(), func()) {
		g := &guarded{}
		g.group.Add(1)
		return g.group.Wait, g.group.Done
	}},
	{"cond", func() (func(), func()) {
		cond := sync.NewCond(&(&guarded{}).mutex)
		cond.L.Lock()
		return cond.Wait, func() {
			cond.L.Lock()
			cond.Signal()
			cond.L.Unlock()
		}
	}},
}

// wrappers put one more kind of object between a keeper and what it can wake.
var wrappers = []func(func()) func(){
	func(wake func()) func() {
		byName := map[string]any{"wake": wake}
		return func() { byName["wake"].(func())() }
	},
	func(wake func()) func() {
		// A large object has a span to itself.
		large := make([]func(), 6000)
		large[5000] = wake
		return func() { large[5000]() }
	},
	func(wake func()) func() {
		buffer := make(chan func(), 2)
		buffer <- wake
		return func() { (<-buffer)() }
	},
	func(wake func()) func() {
		var values sync.Map
		values.Store(1, wake)
		return func() {
			value, _ := values.Load(1)
			value.(func())()
		}
	},
}
