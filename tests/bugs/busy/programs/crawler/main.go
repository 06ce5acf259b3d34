// A polite crawler that revisits a site's pages for ever.
package main

import (
	"context"
	"expvar"
	"fmt"
	"io"
	"log"
	"net/http"
	"regexp"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

var fetched = expvar.NewInt("pages")

type Crawler struct {
	limiter *rate.Limiter
	client  http.Client
	titles  sync.Map
}

var titlePattern = regexp.MustCompile(`<title>(.*?)</title>`)

func (c *Crawler) visit(ctx context.Context, url string) error {
	if err := c.limiter.Wait(ctx); err != nil {
		return err
	}
	resp, err := c.client.Get(url)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	if m := titlePattern.FindSubmatch(page); m != nil {
		c.titles.Store(url, string(m[1]))
		fetched.Add(1)
	}
	return err
}

func (c *Crawler) Run(ctx context.Context, site string) {
	frontier := make(chan string, 32)
	var wg sync.WaitGroup
	for range 16 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			for url := range frontier {
				if err := c.visit(ctx, url); err != nil {
					log.Println("error:", err)
				}
			}
		}()
	}
	for n := 0; ctx.Err() == nil; n++ {
		frontier <- fmt.Sprintf("%s/articles/%d", site, n%5000)
	}
	close(frontier)
	wg.Wait()
}

func main() {
	harness.Drive(script)
	c := &Crawler{limiter: rate.NewLimiter(5, 1), client: http.Client{Timeout: 10 * time.Second}}
	go c.Run(context.Background(), "http://"+harness.PeerAddress())
	harness.Serve(http.NewServeMux())
}

var script = harness.Script{Peer: load.HTTP(func(w http.ResponseWriter, r *http.Request) {
	load.About(120 * time.Millisecond)
	fmt.Fprintf(w, "<title>%s</title>", r.URL.Path)
})}
