// A registry that serves layers from an object store. Archived layers need a client with more patience.
package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
)

var shared = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 4, ResponseHeaderTimeout: 2 * time.Second}}

func clientFor(tier string) *http.Client {
	if tier == "archive" {
		return &http.Client{Transport: &http.Transport{ResponseHeaderTimeout: time.Minute}}
	}
	return shared
}

func layer(w http.ResponseWriter, r *http.Request) {
	response, err := clientFor(r.PathValue("tier")).Get("http://" + harness.PeerAddress() + r.URL.Path)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer response.Body.Close()
	io.Copy(w, response.Body)
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /layers/{tier}/{digest}", layer)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		for part := range 4 {
			go harness.Send("GET", fmt.Sprintf("/layers/current/%d-%d", turn, part), "")
		}
		if harness.Triggered() && turn%2 == 0 {
			harness.Send("GET", fmt.Sprint("/layers/archive/", turn), "")
		}
	},
	Peer: outside.RawHTTP(func(conn net.Conn, _ *http.Request) {
		time.Sleep(70 * time.Millisecond)
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nlayer")
	}),
	Symptom: harness.Leak,
}
