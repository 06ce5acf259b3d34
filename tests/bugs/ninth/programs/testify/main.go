// A sandbox that stands in for a payment provider, and remembers every call for its users' tests.
package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/stretchr/testify/mock"
)

type provider struct{ mock.Mock }

func (p *provider) charge(w http.ResponseWriter, r *http.Request) {
	var order struct{ Card any }
	harness.Check(json.NewDecoder(r.Body).Decode(&order))
	fmt.Fprint(w, p.MethodCalled("charge", order.Card).String(0))
}

func (p *provider) balance(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprint(w, p.MethodCalled("balance").Int(0))
}

func main() {
	harness.Drive(script)
	var p provider
	p.On("charge", mock.IsType(map[string]any{})).After(80 * time.Millisecond).Return("approved")
	p.On("balance").Return(1200)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /charges", p.charge)
	routes.HandleFunc("GET /balance", p.balance)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		go harness.Send("POST", "/charges", `{"card": {"holder": "Ann"}}`)
		if turn%4 == 0 {
			go harness.Send("GET", "/balance", "")
		}
	},
	Trigger: func() { harness.Send("POST", "/charges", `{"card": null}`) },
	Symptom: harness.Hang,
}
