// A service that counts matching articles in a search cluster, and on request in the cluster of the archive.
package main

import (
	"fmt"
	"net"
	"net/http"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/olivere/elastic/v7"
)

func connect() *elastic.Client {
	return harness.Must(elastic.NewClient(elastic.SetURL("http://" + harness.PeerAddress())))
}

type library struct{ current *elastic.Client }

func (l library) count(w http.ResponseWriter, r *http.Request) {
	cluster, index := l.current, "articles"
	if year := r.FormValue("year"); year != "" {
		cluster, index = connect(), "articles-"+year
	}
	hits, err := cluster.Count(index).Query(elastic.NewMatchQuery("text", r.FormValue("word"))).Do(r.Context())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	fmt.Fprint(w, hits)
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /count", library{connect()}.count)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		go harness.Send("GET", "/count?word=harvest", "")
		if harness.Triggered() && turn%2 == 0 {
			go harness.Send("GET", "/count?word=flood&year=2007", "")
		}
	},
	Peer:    outside.RawHTTP(playCluster),
	Symptom: harness.Leak,
}

func playCluster(conn net.Conn, request *http.Request) {
	var body string
	switch {
	case request.URL.Path == "/_nodes/http":
		body = fmt.Sprintf(`{"nodes": {"one": {"http": {"publish_address": %q}}}}`, conn.LocalAddr())
	case request.Method != "HEAD":
		time.Sleep(150 * time.Millisecond)
		body = `{"count": 31}`
	}
	fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
}
