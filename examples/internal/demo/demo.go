// Package demo is the plumbing that the examples share: a server with pprof,
// and clients to keep it busy.
package demo

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	_ "net/http/pprof" // Adds /debug/pprof/ to the default mux.
	"time"
)

// patience is how long a client waits for a response.
const patience = 500 * time.Millisecond

// Server is a running HTTP server.
type Server struct {
	url    string
	client http.Client
	failed chan error
}

// Serve parses the command line and serves the default mux on -addr.
func Serve() *Server {
	addr := flag.String("addr", "localhost:6060", "address to listen on; port 0 picks a free one")
	flag.Parse()

	listener, err := net.Listen("tcp", *addr)
	if err != nil {
		log.Fatal(err)
	}
	s := &Server{
		url:    "http://" + listener.Addr().String(),
		client: http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}, Timeout: patience},
		failed: make(chan error),
	}
	go func() { s.failed <- http.Serve(listener, nil) }()
	return s
}

// Browse starts clients that each request path, pause, and request it again.
func (s *Server) Browse(path string, clients int, pause time.Duration) {
	for i := 0; i < clients; i++ {
		go func() {
			for {
				s.get(path)
				time.Sleep(pause)
			}
		}()
	}
}

// Burst starts clients that each request path once.
func (s *Server) Burst(path string, clients int) {
	for i := 0; i < clients; i++ {
		go s.get(path)
	}
}

// get requests path and discards the outcome. It gives up after a while, so that
// a hang in the server does not hang its clients too.
func (s *Server) get(path string) {
	response, err := s.client.Get(s.url + path)
	if err != nil {
		return
	}
	defer response.Body.Close()
	io.Copy(io.Discard, response.Body)
}

// Wait lets the traffic settle, prints the server's address, and blocks for as
// long as the server runs.
func (s *Server) Wait() {
	time.Sleep(patience + 300*time.Millisecond)
	fmt.Println("listening on", s.url)
	log.Fatal(<-s.failed)
}
