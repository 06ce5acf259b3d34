// An auction service with a feed of bids for each lot.
package main

import (
	"context"
	"log"
	"net/http"

	"example.net/services/harness"
	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/pubsub/gochannel"
)

type auction map[string]*gochannel.GoChannel

func (a auction) follow(w http.ResponseWriter, r *http.Request) {
	bids, err := a[r.PathValue("lot")].Subscribe(context.Background(), "bids")
	if err != nil {
		http.Error(w, err.Error(), http.StatusGone)
		return
	}
	go announce(bids)
}

func announce(bids <-chan *message.Message) {
	for bid := range bids {
		log.Println("bid", bid.UUID)
		bid.Ack()
	}
}

func (a auction) bid(w http.ResponseWriter, r *http.Request) {
	if err := a[r.PathValue("lot")].Publish("bids", message.NewMessage(watermill.NewUUID(), nil)); err != nil {
		http.Error(w, err.Error(), http.StatusGone)
	}
}

func (a auction) sell(_ http.ResponseWriter, r *http.Request) {
	harness.Check(a[r.PathValue("lot")].Close())
}

func main() {
	harness.Drive(script)
	a := auction{}
	for _, lot := range []string{"clock", "vase"} {
		a[lot] = gochannel.NewGoChannel(gochannel.Config{}, watermill.NopLogger{})
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /{lot}/follow", a.follow)
	routes.HandleFunc("POST /{lot}/bid", a.bid)
	routes.HandleFunc("POST /{lot}/sell", a.sell)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		if turn < 2 {
			harness.Send("POST", "/clock/follow", "")
			harness.Send("POST", "/vase/follow", "")
		}
		harness.Send("POST", "/clock/bid", "")
	},
	Trigger: func() {
		for _, action := range []string{"sell", "follow", "follow", "bid"} {
			harness.Send("POST", "/vase/"+action, "")
		}
	},
	Symptom: harness.Hang,
}
