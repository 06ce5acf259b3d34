// Package closing has a test that holds a lock while it waits for a worker that needs that lock.
package closing

import (
	"sync"
	"testing"
)

type server struct {
	mu      sync.Mutex
	workers sync.WaitGroup
	quit    chan struct{}
}

func (s *server) work() {
	defer s.workers.Done()
	<-s.quit
	s.mu.Lock()
	defer s.mu.Unlock()
}

func (s *server) shut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.quit)
	s.workers.Wait()
}

func TestShut(t *testing.T) {
	s := &server{quit: make(chan struct{})}
	s.workers.Add(1)
	go s.work()
	s.shut()
}
