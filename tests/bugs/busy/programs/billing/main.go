// A billing daemon whose work is all scheduled.
package main

import (
	"expvar"
	"log"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/robfig/cron/v3"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

var charged = expvar.NewInt("accounts")

type sweep struct {
	action             string
	accounts, parallel int
}

func (s sweep) Run() {
	var wg sync.WaitGroup
	sem := make(chan struct{}, s.parallel)
	for account := range s.accounts {
		wg.Add(1)
		go func() {
			defer wg.Done()
			sem <- struct{}{}
			defer func() { <-sem }()
			if err := s.apply(account); err != nil {
				log.Println("error:", err)
			}
		}()
	}
	wg.Wait()
}

var provider = http.Client{Timeout: 10 * time.Second}

func (s sweep) apply(account int) error {
	resp, err := provider.PostForm("http://"+harness.PeerAddress()+"/"+s.action, url.Values{"account": {strconv.Itoa(account)}})
	if err != nil {
		return err
	}
	charged.Add(1)
	return resp.Body.Close()
}

func main() {
	harness.Drive(script)
	c := cron.New(cron.WithChain(cron.Recover(cron.DefaultLogger), cron.SkipIfStillRunning(cron.DiscardLogger)))
	harness.Must(c.AddJob("@every 1s", sweep{"meter", 150, 3}))
	harness.Must(c.AddJob("@every 4s", sweep{"remind", 10, 2}))
	harness.Must(c.AddJob("@monthly", sweep{"invoice", 150, 4}))
	c.Start()
	defer c.Stop()
	harness.Serve(http.NewServeMux())
}

var script = harness.Script{
	Peer:  load.HTTP(func(http.ResponseWriter, *http.Request) { load.About(350 * time.Millisecond) }),
	Swing: 160,
}
