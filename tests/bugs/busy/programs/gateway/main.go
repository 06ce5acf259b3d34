// A ticket shop's reverse proxy, which shields the backend from rushes.
package main

import (
	"expvar"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

var proxied = expvar.NewInt("responses")

func withRequestID(next http.Handler) http.Handler {
	var last atomic.Int64
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("X-Request-Id", strconv.FormatInt(last.Add(1), 36))
		next.ServeHTTP(w, r)
	})
}

func newProxy(backend *url.URL) http.Handler {
	proxy := httputil.NewSingleHostReverseProxy(backend)
	proxy.Transport = &http.Transport{MaxConnsPerHost: 8, MaxIdleConnsPerHost: 8, IdleConnTimeout: time.Minute}
	proxy.ModifyResponse = func(resp *http.Response) error {
		resp.Header.Set("Via", "1.1 gateway")
		proxied.Add(1)
		return nil
	}
	return withRequestID(http.TimeoutHandler(proxy, 10*time.Second, "try again"))
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.Handle("/shop/", newProxy(&url.URL{Scheme: "http", Host: harness.PeerAddress()}))
	harness.Serve(routes)
}

func browse(id int) error { return load.Call("GET", fmt.Sprint("/shop/seats/", id), "", "free") }

var script = harness.Script{
	Usual: load.Mix(
		load.Clients(4, 200*time.Millisecond, browse),
		load.Clients(1, 1300*time.Millisecond, func(int) error {
			var rush errgroup.Group
			for id := range 60 {
				rush.Go(func() error { return browse(id) })
			}
			return rush.Wait()
		}),
	),
	Peer: load.HTTP(func(w http.ResponseWriter, _ *http.Request) {
		load.About(180 * time.Millisecond)
		fmt.Fprint(w, "free")
	}),
	Swing: 200,
}
