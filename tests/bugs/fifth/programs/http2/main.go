// A service that fetches map tiles side by side, over one HTTP/2 connection.
package main

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"example.net/services/harness"
	"golang.org/x/net/http2"
)

type atlas struct{ client *http.Client }

func (a atlas) fetch(tile int) {
	response, err := a.client.Get(fmt.Sprintf("http://%s/tiles/%d", harness.PeerAddress(), tile))
	if err != nil {
		log.Print(err)
		return
	}
	defer response.Body.Close()
	io.Copy(io.Discard, response.Body)
}

func (a atlas) draw(_ http.ResponseWriter, r *http.Request) {
	tiles, _ := strconv.Atoi(r.FormValue("tiles"))
	var fetching sync.WaitGroup
	for tile := range tiles {
		fetching.Add(1)
		go func() {
			defer fetching.Done()
			a.fetch(tile)
		}()
	}
	fetching.Wait()
}

func main() {
	harness.Drive(script)
	transport := &http2.Transport{
		StrictMaxConcurrentStreams: true,
		AllowHTTP:                  true,
		DialTLS:                    func(network, address string, _ *tls.Config) (net.Conn, error) { return net.Dial(network, address) },
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /map", atlas{&http.Client{Transport: transport}}.draw)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("GET", "/map?tiles=2", "") },
	Trigger: func() { harness.Send("GET", "/map?tiles=25", "") },
	Peer: func(conn net.Conn) {
		tile := func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(40 * time.Millisecond)
			fmt.Fprint(w, "fields")
		}
		server := http2.Server{MaxConcurrentStreams: 8}
		server.ServeConn(conn, &http2.ServeConnOpts{Handler: http.HandlerFunc(tile)})
	},
	Symptom: harness.Hang,
}
