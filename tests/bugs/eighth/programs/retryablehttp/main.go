// A service that looks up the newest tag of an image in a registry, and tries again when the registry is busy.
package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/hashicorp/go-retryablehttp"
)

type checker struct{ registry *retryablehttp.Client }

func (c checker) newestTag(w http.ResponseWriter, r *http.Request) {
	response, err := c.registry.Get("http://" + harness.PeerAddress() + "/" + r.PathValue("image"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer response.Body.Close()
	io.Copy(w, response.Body)
}

func main() {
	harness.Drive(script)
	c := checker{retryablehttp.NewClient()}
	c.registry.RetryWaitMin, c.registry.RetryWaitMax = 200*time.Millisecond, 500*time.Millisecond
	c.registry.HTTPClient.Timeout = 2 * time.Second
	routes := http.NewServeMux()
	routes.HandleFunc("GET /newest/{image}", c.newestTag)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		go harness.Send("GET", "/newest/web", "")
		if turn%3 == 0 {
			go harness.Send("GET", "/newest/database", "")
		}
	},
	Peer:    outside.RawHTTP(playRegistry),
	Symptom: harness.Hang,
}

var asked atomic.Int64

func playRegistry(conn net.Conn, request *http.Request) {
	time.Sleep(50 * time.Millisecond)
	switch {
	case harness.Triggered() && request.URL.Path == "/database":
		fmt.Fprint(conn, "HTTP/1.1 429 Too Many Requests\r\nRetry-After: 21600\r\nContent-Length: 0\r\n\r\n")
	case asked.Add(1)%4 == 0:
		fmt.Fprint(conn, "HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\n\r\n")
	default:
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nv1.8")
	}
}
