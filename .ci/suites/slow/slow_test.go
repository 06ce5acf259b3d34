// Package slow has tests that pass, after waiting in ways that look like hangs.
package slow

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"sync"
	"testing"
	"time"
)

const patience = 20 * time.Second

func TestSleep(t *testing.T) {
	t.Parallel()
	time.Sleep(patience)
}

func TestWorker(t *testing.T) {
	t.Parallel()
	var done sync.WaitGroup
	done.Add(1)
	go func() { defer done.Done(); time.Sleep(patience) }()
	done.Wait()
}

func TestAlarm(t *testing.T) {
	t.Parallel()
	rung := make(chan struct{})
	time.AfterFunc(patience, func() { close(rung) })
	<-rung
}

func TestDeadline(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	<-ctx.Done()
}

func TestLock(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	mu.Lock()
	go func() { defer mu.Unlock(); time.Sleep(patience) }()
	mu.Lock()
}

func TestChild(t *testing.T) {
	t.Parallel()
	runChild(t)
}

func runChild(t *testing.T) {
	if err := exec.Command("sleep", fmt.Sprint(patience.Seconds())).Run(); err != nil {
		t.Fatal(err)
	}
}

func TestRequest(t *testing.T) {
	t.Parallel()
	request(t)
}

func request(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(patience) }))
	defer server.Close()
	response, err := server.Client().Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
}

func TestCompute(t *testing.T) {
	t.Parallel()
	var sum [sha256.Size]byte
	for start := time.Now(); time.Since(start) < patience; {
		sum = sha256.Sum256(sum[:])
	}
}

// shareFixture starts two parallel subtests, of which one waits while the other prepares what both need.
func shareFixture(t *testing.T, prepare func(*testing.T)) {
	t.Parallel()
	var once sync.Once
	for _, name := range []string{"first", "second"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			once.Do(func() { prepare(t) })
		})
	}
}

func TestFixtureFromChild(t *testing.T)   { shareFixture(t, runChild) }
func TestFixtureFromRequest(t *testing.T) { shareFixture(t, request) }
