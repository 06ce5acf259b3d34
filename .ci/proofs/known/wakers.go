package main

import (
	"context"
	"reflect"
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

// A stack with a reflective call has no table of live words, so gdiff counts its stale words as pointers too. They must
// not point at what is dead here. The dead objects are therefore made last, and never at an address that was used before.
func wakers() {
	debug.SetGCPercent(-1)
	alive()
	dead()
}

// by lists who can wake each case. In "stuck: a, b", a and b name goroutines.
func by(cases ...string) facts {
	return facts{"wakers": append([]string{}, cases...), "unwakeable": false}
}

func deadBy(cases ...string) facts {
	return facts{"wakers": append([]string{}, cases...), "unwakeable": true}
}

//go:noinline
func dead() {
	park("receive", deadBy("nobody"), func() { <-make(chan int) })
	park("nil channel", deadBy(), func() { <-(chan int)(nil) })
	park("empty select", by(), func() { select {} })
	results := make(chan *int)
	for _, name := range []string{"first sender", "second sender"} {
		park(name, deadBy("nobody"), func() { results <- new(int) })
	}

	ping, pong := make(chan int), make(chan int)
	park("ping", deadBy("stuck: pong"), func() { pong <- <-ping })
	park("pong", deadBy("stuck: ping"), func() { ping <- <-pong })

	a := &account{}
	a.Lock()
	park("forgotten lock", deadBy("nobody"), a.Lock)
	group := &struct {
		sync.WaitGroup
		owner *int
	}{}
	group.Add(1)
	park("forgotten Done", deadBy("nobody"), group.Wait)
	park("forgotten Signal", deadBy("nobody"), func() {
		cond := sync.NewCond(&account{})
		cond.L.Lock()
		cond.Wait()
	})

	ctx, cancel := context.WithCancel(context.Background())
	keep(cancel)
	park("reply beside a context", facts{"wakers": []string{"anyone", "nobody"}, "unwakeable": false, "done": 1}, func() {
		select {
		case <-make(chan int):
		case <-ctx.Done():
		}
	})

	dropped := make(chan int)
	park("no longer holding", nil, func(c chan int) func() {
		return func() {
			local := c
			c = nil
			use(local)
			rest()
		}
	}(dropped))
	park("dead slot of another", deadBy("nobody"), func() { <-dropped })
}

//go:noinline
func use(chan int) {}

type link struct {
	next  *link
	value any
}

// Each of these could still be woken, by a way that is easy to overlook.
//
//go:noinline
func alive() {
	await := func(name string, want facts, hand func(chan int)) {
		c := make(chan int)
		hand(c)
		park(name, want, func() { <-c })
	}
	holding := func(name string, hold func(chan int)) {
		await(name, by("goroutines: "+name+" keeper"), func(c chan int) { park(name+" keeper", nil, func() { hold(c) }) })
	}
	await("global", by("anyone"), func(c chan int) { keep(map[int]any{1: []chan int{c}}) })
	await("far end of a list", facts{"unwakeable": false}, func(c chan int) {
		list := &link{value: c}
		for i := 0; i < 10; i++ {
			list = &link{next: list}
		}
		keep(list)
	})
	await("AfterFunc", by("timer"), func(c chan int) { time.AfterFunc(time.Hour, func() { close(c) }) })
	await("finalizer's closure", by("anyone"), func(c chan int) {
		runtime.SetFinalizer(keep(&link{}), func(*link) { close(c) })
	})
	holding("local", func(c chan int) {
		rest()
		close(c)
	})
	holding("deferred", func(c chan int) {
		defer close(c)
		rest()
	})
	holding("deferred in a loop", func(c chan int) {
		for i := 0; i < 2; i++ {
			defer func() { c <- 1 }()
		}
		rest()
	})
	holding("variable on the stack", func(c chan int) { restThenClose(&link{next: &link{value: c}}) })
	holding("reflection", func(c chan int) {
		closer := reflect.MakeFunc(reflect.TypeOf(use), func(arguments []reflect.Value) []reflect.Value {
			rest()
			arguments[0].Close()
			return nil
		})
		closer.Interface().(func(chan int))(c)
	})
	holding("panic", func(c chan int) {
		defer func() {
			rest()
			close(recover().(chan int))
		}()
		panic(c)
	})
	queue := keep(make(chan chan int))
	holding("being sent", func(c chan int) { queue <- c })

	first := make(chan int)
	await("second in a chain", by("goroutines: first in a chain"), func(c chan int) {
		park("first in a chain", by("anyone"), func() { c <- <-first })
	})
	keep(first)
}

//go:noinline
func restThenClose(list *link) {
	rest()
	close(list.next.value.(chan int))
}
