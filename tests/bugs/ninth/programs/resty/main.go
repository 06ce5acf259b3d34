// A service that looks up parcels at a carrier, with the shop's own account or with a customer's.
package main

import (
	"fmt"
	"net/http"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/go-resty/resty/v2"
)

type tracker struct{ shop *resty.Client }

func carrierFor(account string) *resty.Client {
	return resty.New().
		RemoveProxy().
		SetBaseURL("http://"+harness.PeerAddress()).
		SetTimeout(2*time.Second).
		SetHeader("Account", account)
}

func (t tracker) locate(w http.ResponseWriter, r *http.Request) {
	carrier := t.shop
	if account := r.FormValue("account"); account != "" {
		carrier = carrierFor(account)
	}
	response, err := carrier.R().SetContext(r.Context()).Get("/parcels/" + r.PathValue("id"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	w.Write(response.Body())
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /parcels/{id}", tracker{carrierFor("shop")}.locate)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		go harness.Send("GET", fmt.Sprint("/parcels/", turn), "")
		if harness.Triggered() && turn%2 == 0 {
			go harness.Send("GET", fmt.Sprint("/parcels/7?account=c", turn), "")
		}
	},
	Peer: outside.HTTP(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(80 * time.Millisecond)
		fmt.Fprint(w, "at the depot")
	}),
	Symptom: harness.Leak,
}
