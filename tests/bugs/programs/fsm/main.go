// An invoice service with a state machine for each invoice.
package main

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"sync"

	"example.net/services/harness"
	"github.com/looplab/fsm"
)

type invoice struct {
	state *fsm.FSM
	due   int
}

var invoices sync.Map

func newInvoice() *invoice {
	i := &invoice{due: 100}
	i.state = fsm.NewFSM("open", fsm.Events{
		{Name: "pay", Src: []string{"open"}, Dst: "open"},
		{Name: "settle", Src: []string{"open"}, Dst: "settled"},
	}, fsm.Callbacks{"after_pay": i.book})
	return i
}

func (i *invoice) book(ctx context.Context, event *fsm.Event) {
	i.due -= event.Args[0].(int)
	if i.due <= 0 {
		event.Err = i.state.Event(ctx, "settle")
	}
}

func pay(w http.ResponseWriter, r *http.Request) {
	found, _ := invoices.LoadOrStore(r.PathValue("id"), newInvoice())
	state := found.(*invoice).state
	amount, _ := strconv.Atoi(r.FormValue("amount"))
	state.Event(r.Context(), "pay", amount) // An event that keeps the state always returns an error.
	fmt.Fprint(w, state.Current())
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /invoices/{id}", pay)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(turn int) { harness.Send("POST", fmt.Sprintf("/invoices/%d?amount=20", turn/3), "") },
	Trigger: func() { harness.Send("POST", "/invoices/march?amount=100", "") },
	Symptom: harness.Hang,
}
