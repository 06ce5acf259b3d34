// A service that gathers each account's data points, and submits them in parallel batches twice a second.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"example.net/services/harness"
)

const batchSize = 5

type sink struct {
	mu     sync.Mutex
	points map[string][]string
}

func (s *sink) gather(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	account := r.PathValue("account")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.points[account] = append(s.points[account], strings.Fields(string(body))...)
}

func submit(account string, batch []string) error {
	conn, err := net.Dial("tcp", harness.PeerAddress())
	if err != nil {
		return err
	}
	defer conn.Close()
	conn.SetDeadline(time.Now().Add(time.Second))
	fmt.Fprintln(conn, account+":"+strings.Join(batch, ","))
	_, err = fmt.Fscanf(conn, "accepted")
	return err
}

func (s *sink) flush() {
	defer harness.Job()()
	s.mu.Lock()
	due := s.points
	s.points = map[string][]string{}
	s.mu.Unlock()

	var submissions sync.WaitGroup
	failures := make(chan error, len(due))
	for account, points := range due {
		for batch := range slices.Chunk(points, batchSize) {
			submissions.Add(1)
			go func() {
				defer submissions.Done()
				if err := submit(account, batch); err != nil {
					failures <- err
				}
			}()
		}
	}
	submissions.Wait()
	close(failures)
	for err := range failures {
		log.Print(err)
	}
}

func (s *sink) keepFlushing() {
	for range time.Tick(500 * time.Millisecond) {
		s.flush()
	}
}

func main() {
	harness.Drive(script)
	s := sink{points: map[string][]string{}}
	go s.keepFlushing()
	routes := http.NewServeMux()
	routes.HandleFunc("POST /points/{account}", s.gather)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) {
		harness.Send("POST", "/points/shop", "3 1 4 1 5 9 2 6")
		harness.Send("POST", "/points/blog", "2 7")
	},
	Peer: func(conn net.Conn) {
		defer conn.Close()
		fmt.Fscan(conn, new(string))
		time.Sleep(50 * time.Millisecond)
		if !harness.Triggered() {
			fmt.Fprintln(conn, "accepted")
		}
	},
	Symptom: harness.Hang,
}
