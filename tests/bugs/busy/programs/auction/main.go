// An auction house in which every lot is an actor.
package main

import (
	"expvar"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

var accepted = expvar.NewInt("bids")

type bid struct {
	bidder string
	amount int
	result chan string
}

type Lot struct {
	mailbox chan bid
	price   int
	leader  string
}

func (l *Lot) run() {
	for b := range l.mailbox {
		b.result <- l.consider(b)
	}
}

func (l *Lot) consider(b bid) string {
	if err := reserveCredit(b.bidder, l.price+b.amount); err != nil {
		return err.Error()
	}
	l.price, l.leader = l.price+b.amount, b.bidder
	accepted.Add(1)
	return fmt.Sprint(l.leader, " leads at ", l.price)
}

var bank = http.Client{Timeout: 5 * time.Second}

func reserveCredit(bidder string, amount int) error {
	resp, err := bank.Post(fmt.Sprintf("http://%s/holds/%s/%d", harness.PeerAddress(), bidder, amount), "", nil)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func main() {
	harness.Drive(script)
	lots := map[string]*Lot{}
	for i := range 120 {
		lot := &Lot{mailbox: make(chan bid)}
		lots[strconv.Itoa(i)] = lot
		go lot.run()
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /lots/{id}/{bidder}", func(w http.ResponseWriter, r *http.Request) {
		lot := lots[r.PathValue("id")]
		if lot == nil {
			http.NotFound(w, r)
			return
		}
		b := bid{r.PathValue("bidder"), 5, make(chan string)}
		lot.mailbox <- b
		fmt.Fprint(w, <-b.result)
	})
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: load.Mix(
		load.Clients(12, 100*time.Millisecond, func(id int) error { return load.Call("POST", fmt.Sprint("/lots/7/b", id), "", "leads") }),
		load.Clients(3, time.Second, func(int) error { return load.Call("POST", fmt.Sprintf("/lots/%d/guest", rand.N(40)), "", "leads") }),
	),
	Peer:  load.HTTP(func(http.ResponseWriter, *http.Request) { load.About(70 * time.Millisecond) }),
	Swing: 15,
}
