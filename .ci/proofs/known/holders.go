package main

import (
	"reflect"
	"sync"
	"time"
)

type account struct {
	owner *string
	sync.Mutex
	table sync.RWMutex
}

var (
	globalLock  sync.Mutex
	globalTable sync.RWMutex
	globalOwner account
)

func rest() { time.Sleep(time.Hour) }

// contend parks a goroutine that holds a lock in some way, and another that then waits for the lock.
func contend(name string, lock *sync.Mutex, hold func()) {
	park(name+" holder", nil, hold)
	park(name, facts{"object": address(lock), "holders": []string{name + " holder"}}, lock.Lock)
}

// suspect is contend for a holder that only its stack gives away.
func suspect(name string, lock *sync.Mutex, hold func()) {
	park(name+" holder", nil, hold)
	park(name, facts{"holders": []string{}, "candidates": []string{name + " holder"}}, lock.Lock)
}

func address(pointer any) uintptr { return reflect.ValueOf(pointer).Pointer() }

func holders() {
	deferredUnlocks()
	readers()
	unlocksThatAreNotDue()

	a := keep(&account{})
	suspect("no defer", &a.Mutex, func() {
		a.Lock()
		rest()
		a.Unlock()
	})

	group := keep(&sync.WaitGroup{})
	group.Add(1)
	park("wait group", facts{"object": address(group), "alarm": "never"}, group.Wait)
}

func deferredUnlocks() {
	a, b, c, d, e, f := &account{}, &account{}, &account{}, &account{}, &account{}, &account{}
	contend("field", &a.Mutex, func() {
		a.Lock()
		defer a.Unlock()
		rest()
	})
	contend("global", &globalLock, func() {
		globalLock.Lock()
		defer globalLock.Unlock()
		rest()
	})
	contend("field of a global", &globalOwner.Mutex, func() {
		globalOwner.Lock()
		defer globalOwner.Unlock()
		rest()
	})
	contend("loop", &b.Mutex, func() {
		for _, each := range []*account{b, {}} {
			each.Lock()
			defer each.Unlock()
		}
		rest()
	})
	contend("third of four", &c.Mutex, func() {
		defer print()
		if c.owner != nil {
			defer d.Unlock()
		}
		c.Lock()
		defer c.Unlock()
		defer print()
		rest()
	})
	suspect("interface", &e.Mutex, func() { restWith(&e.Mutex) })
	suspect("function literal", &f.Mutex, func() {
		f.Lock()
		defer func() {
			f.owner = nil
			f.Unlock()
		}()
		rest()
	})
	park("itself", facts{"holders": []string{"itself"}}, func() {
		d.Lock()
		defer d.Unlock()
		d.touch()
	})
}

//go:noinline
func restWith(lock sync.Locker) {
	lock.Lock()
	defer lock.Unlock()
	rest()
}

func (a *account) touch() {
	a.Lock()
	a.owner = nil
	a.Unlock()
}

func readers() {
	a, b := &account{}, &account{}
	for _, name := range []string{"first reader", "second reader"} {
		park(name, nil, func() {
			a.table.RLock()
			defer a.table.RUnlock()
			rest()
		})
	}
	read := facts{"object": address(&a.table), "holders": []string{"first reader", "second reader"}, "readers": 2}
	park("first writer", read, a.table.Lock)
	park("second writer", read, a.table.Lock)
	park("late reader", read, a.table.RLock)

	park("writer", nil, func() {
		b.table.Lock()
		defer b.table.Unlock()
		rest()
	})
	park("reader behind a writer", facts{"holders": []string{"writer"}, "readers": 0}, b.table.RLock)

	park("reader of a global", nil, func() {
		globalTable.RLock()
		defer globalTable.RUnlock()
		rest()
	})
	park("writer of a global", facts{"holders": []string{"reader of a global"}, "readers": 1}, globalTable.Lock)
}

// In each of these the lock is taken with no deferred unlock, so nobody may be named.
func unlocksThatAreNotDue() {
	nobody := facts{"holders": []string{}}
	a, b, c, d := &account{}, &account{}, &account{}, &account{}
	cond := sync.NewCond(&a.Mutex)
	park("cond", facts{"object": address(cond)}, func() {
		a.Lock()
		defer a.Unlock()
		cond.Wait()
	})
	a.Lock()
	park("let go in Cond.Wait", nobody, a.Lock)

	park("earlier holder", nil, func() {
		b.visit(true)
		b.visit(false)
	})
	b.Lock()
	park("stale slot", nobody, b.Lock)

	park("resting without the lock", nil, func() {
		c.Lock()
		defer c.Unlock()
		c.Unlock()
		defer c.Lock()
		rest()
	})
	c.Lock()
	park("deferred Lock", nobody, c.Lock)

	park("taking it back", nobody, func() {
		d.Lock()
		defer d.Unlock()
		d.Unlock()
		d.TryLock() // As if by another goroutine.
		d.Lock()
	})
}

//go:noinline
func (a *account) visit(locks bool) {
	if locks {
		a.Lock()
		defer a.Unlock()
		return
	}
	rest()
}
