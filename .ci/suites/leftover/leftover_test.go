// Package leftover has tests that leave stuck goroutines behind, and then a slow test that passes.
package leftover

import (
	"sync"
	"testing"
	"time"
)

func TestLeavesSenders(t *testing.T) {
	for i := 0; i < 50; i++ {
		go func() { make(chan int) <- 1 }()
	}
}

func TestLeavesADeadlock(t *testing.T) {
	var mu sync.Mutex
	go func() {
		mu.Lock()
		defer mu.Unlock()
		mu.Lock()
	}()
}

func TestLeaksAsItGoes(t *testing.T) {
	for i := 0; i < 200; i++ {
		go func() { <-make(chan int) }()
		<-time.After(100 * time.Millisecond)
	}
}
