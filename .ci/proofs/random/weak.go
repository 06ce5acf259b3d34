//go:build go1.24

package main

import (
	"runtime"
	"weak"
)

func init() {
	addKeeper("cleanup", inCleanup)
	addKeeper("weak pointer", inWeakPointer)
}

func inCleanup(wake func()) {
	owner := &cell{}
	runtime.AddCleanup(owner, func(wake func()) { go wake() }, wake)
	go func() {
		<-released
		runtime.KeepAlive(owner)
	}()
}

// Only a goroutine that is stuck for good keeps it alive, and yet a weak pointer can bring it back.
func inWeakPointer(wake func()) {
	if *compares {
		// Go's detector would call the waiter leaked, and the runtime then crash on waking it.
		whileParked(wake)
		return
	}
	owner := &cell{wake}
	pointer := weak.Make(owner)
	go func() {
		<-(chan int)(nil)
		runtime.KeepAlive(owner)
	}()
	go whenReleased(func() { pointer.Value().wake() })
}
