// Package outside helps the scripts play clients and peers. It runs only in the driver.
package outside

import (
	"bufio"
	"io"
	"net"
	"net/http"

	"example.net/services/harness"
)

// HTTP makes a script's Peer of a handler.
func HTTP(handler http.HandlerFunc) func(net.Conn) {
	return func(conn net.Conn) { http.Serve(&single{conn: conn}, handler) }
}

// RawHTTP makes a script's Peer of a function that writes each response's bytes itself, or leaves it unanswered.
func RawHTTP(answer func(net.Conn, *http.Request)) func(net.Conn) {
	return func(conn net.Conn) {
		defer conn.Close()
		for in := bufio.NewReader(conn); ; {
			request, err := http.ReadRequest(in)
			if err != nil {
				return
			}
			io.Copy(io.Discard, request.Body)
			answer(conn, request)
		}
	}
}

// Get returns the body of one of the service's routes.
func Get(path string) string {
	response := harness.Must(http.Get("http://" + harness.API() + path))
	defer response.Body.Close()
	return string(harness.Must(io.ReadAll(response.Body)))
}

// A single is a listener with one connection, which outlives it.
type single struct {
	conn  net.Conn
	taken bool
}

func (s *single) Accept() (net.Conn, error) {
	if s.taken {
		return nil, net.ErrClosed
	}
	s.taken = true
	return s.conn, nil
}

func (s *single) Addr() net.Addr { return s.conn.LocalAddr() }
func (s *single) Close() error   { return nil }
