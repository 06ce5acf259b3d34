package main

import (
	"reflect"
	"runtime"
)

func inner()  { <-never }
func middle() { inner() }
func outer()  { middle() }

type queue[T any] struct{ items chan T }

//go:noinline
func (q *queue[T]) take() T { return <-q.items }

func first[T any](items chan T) T { return (&queue[T]{items}).take() }

type waiter interface{ wait() }
type value struct{ a, b int }
type embedding struct {
	name string
	value
}

//go:noinline
func (value) wait() { <-never }

//go:noinline
func through(w waiter) { w.wait() }

//go:noinline
func descend(depth int) {
	if depth == 0 {
		outer()
		return
	}
	descend(depth - 1)
}

func stacks() {
	go outer()
	go first(make(chan job))
	go first(make(chan *job))
	go through(&value{})
	go through(&embedding{})
	method := waiter(value{}).wait
	go method()
	go reflect.ValueOf(outer).Call(nil)
	// Go prints 100 frames, and leaves out the middle or the end of more.
	for _, depth := range []int{40, 96, 97, 98, 400} {
		go descend(depth)
	}
	go func() {
		defer inner()
		panic("never finishes")
	}()
	go func() {
		defer inner()
		var missing *job
		missing.id++
	}()
	go func() {
		defer inner()
		runtime.Goexit()
	}()
}
