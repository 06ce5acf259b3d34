// A service that queues payments and announces each to its peers. A semaphore limits its readers of the disk.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"sync"
	"time"

	"example.net/services/harness"
	"golang.org/x/sync/semaphore"
)

const readTime = 40 * time.Millisecond

type queue struct {
	readers *semaphore.Weighted
	mu      sync.Mutex
	pending map[string]bool
}

func (q *queue) view(read func()) {
	harness.Check(q.readers.Acquire(context.Background(), 1))
	defer q.readers.Release(1)
	time.Sleep(readTime)
	read()
}

func (q *queue) isPending(payment string) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.pending[payment]
}

func (q *queue) announce(payment string) {
	q.view(func() { log.Print(payment, " pending: ", q.isPending(payment)) })
}

func (q *queue) submit(_ http.ResponseWriter, r *http.Request) {
	payments := strings.Fields(string(harness.Must(io.ReadAll(r.Body))))
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, payment := range payments {
		q.pending[payment] = true
		go q.announce(payment)
	}
}

func (q *queue) settle() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.view(func() { clear(q.pending) })
}

func (q *queue) keepSettling() {
	for range time.Tick(600 * time.Millisecond) {
		q.settle()
	}
}

func main() {
	harness.Drive(script)
	q := &queue{readers: semaphore.NewWeighted(4), pending: map[string]bool{}}
	go q.keepSettling()
	routes := http.NewServeMux()
	routes.HandleFunc("POST /payments", q.submit)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) { harness.Send("POST", "/payments", fmt.Sprint("rent", turn)) },
	Trigger: func() {
		var payroll strings.Builder
		for i := range 90 {
			fmt.Fprintf(&payroll, "salary%d ", i)
		}
		harness.Send("POST", "/payments", payroll.String())
	},
	Symptom: harness.Hang,
}
