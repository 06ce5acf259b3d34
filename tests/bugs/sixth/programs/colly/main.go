// A service that collects a shop's prices on request. All its crawls share one rule of politeness.
package main

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"github.com/gocolly/colly/v2"
)

var politeness = &colly.LimitRule{DomainGlob: "*", Parallelism: 2}

func crawl(w http.ResponseWriter, r *http.Request) {
	var prices atomic.Int64
	collector := colly.NewCollector(colly.Async(true))
	harness.Check(collector.Limit(politeness))
	collector.OnHTML(".price", func(*colly.HTMLElement) { prices.Add(1) })
	for page := range 2 {
		collector.Visit(fmt.Sprintf("http://%s/%s/%d", harness.PeerAddress(), r.PathValue("aisle"), page))
	}
	collector.Wait()
	fmt.Fprint(w, prices.Load())
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /crawls/{aisle}", crawl)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		if harness.Triggered() && turn%4 == 0 {
			go harness.Send("POST", "/crawls/garden", "")
			time.Sleep(50 * time.Millisecond)
		}
		harness.Send("POST", "/crawls/kitchen", "")
	},
	Peer: func(conn net.Conn) {
		defer conn.Close()
		http.ReadRequest(bufio.NewReader(conn))
		time.Sleep(150 * time.Millisecond)
		fmt.Fprint(conn, "HTTP/1.0 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n<b class=price>4.50</b>")
	},
	Symptom: harness.Hang,
}
