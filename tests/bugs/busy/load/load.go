// Package load plays concurrent clients and HTTP peers. It runs only in the driver.
package load

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
)

var client = http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100, ResponseHeaderTimeout: 30 * time.Second}}

// Clients is traffic from n clients, each of which visits and pauses for ever. A failed visit ends the case.
func Clients(n int, pause time.Duration, visit func(id int) error) func(turn int) {
	return func(turn int) {
		for id := 0; turn == 0 && id < n; id++ {
			go func() {
				time.Sleep(rand.N(time.Second))
				for {
					if err := visit(id); err != nil {
						time.Sleep(time.Second) // If the case is just being stopped, the driver ends first.
						harness.Check(err)
					}
					time.Sleep(pause)
				}
			}()
		}
	}
}

// Mix plays several kinds of traffic together.
func Mix(kinds ...func(turn int)) func(turn int) {
	return func(turn int) {
		for _, kind := range kinds {
			kind(turn)
		}
	}
}

// About sleeps for between half and one and a half times d.
func About(d time.Duration) { time.Sleep(d/2 + rand.N(d)) }

// Call makes a request, and fails unless the answer is a 200 that holds want.
func Call(method, path, body, want string) error {
	response, err := client.Do(harness.Must(http.NewRequest(method, "http://"+harness.API()+path, strings.NewReader(body))))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	got, err := io.ReadAll(response.Body)
	if err == nil && (response.StatusCode != http.StatusOK || !strings.Contains(string(got), want)) {
		err = fmt.Errorf("%s %s: %s %.80q, want %q", method, path, response.Status, got, want)
	}
	return err
}

// Follow reads a stream for ever, and fails if it ends or is silent for longer than gap.
func Follow(path string, gap time.Duration) error {
	response, err := client.Get("http://" + harness.API() + path)
	if err != nil {
		return err
	}
	silence := time.AfterFunc(gap, func() { response.Body.Close() })
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		silence.Reset(gap)
	}
	return fmt.Errorf("%s ended or fell silent", path)
}

// Dial connects to the address that the service gives at GET /address.
func Dial() net.Conn {
	response := harness.Must(client.Get("http://" + harness.API() + "/address"))
	defer response.Body.Close()
	return harness.Must(net.Dial("tcp", string(harness.Must(io.ReadAll(response.Body)))))
}

// Lines is a peer that answers each line with a line, after about delay.
func Lines(delay time.Duration, answer func(line string) string) func(net.Conn) {
	return func(conn net.Conn) {
		defer conn.Close()
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			About(delay)
			fmt.Fprintln(conn, answer(lines.Text()))
		}
	}
}

// HTTP is a peer that serves handler.
func HTTP(handler http.HandlerFunc) func(net.Conn) {
	return func(conn net.Conn) { http.Serve(&single{conn: conn}, handler) }
}

// single is a listener with one connection, which is served on after Accept fails.
type single struct {
	conn  net.Conn
	taken bool
}

func (s *single) Addr() net.Addr { return s.conn.LocalAddr() }
func (s *single) Close() error   { return nil }

func (s *single) Accept() (net.Conn, error) {
	if s.taken {
		return nil, net.ErrClosed
	}
	s.taken = true
	return s.conn, nil
}
