// Package deadlock has a test whose two workers take two locks in opposite orders.
package deadlock

import (
	"sync"
	"testing"
)

type account struct {
	mu      sync.Mutex
	balance int
}

func transfer(from, to *account, bothHold *sync.WaitGroup) {
	from.mu.Lock()
	defer from.mu.Unlock()
	bothHold.Done()
	bothHold.Wait()
	to.mu.Lock()
	defer to.mu.Unlock()
	from.balance--
	to.balance++
}

func TestTransfer(t *testing.T) {
	var bothHold, done sync.WaitGroup
	bothHold.Add(2)
	done.Add(2)
	one, other := &account{}, &account{}
	go func() { defer done.Done(); transfer(one, other, &bothHold) }()
	go func() { defer done.Done(); transfer(other, one, &bothHold) }()
	done.Wait()
}
