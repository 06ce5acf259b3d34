// A mailer that sends one campaign at a time, each within a time limit.
package main

import (
	"context"
	"log"
	"net/http"
	"strconv"
	"time"

	"example.net/services/harness"
	"github.com/alitto/pond/v2"
)

var campaigns = make(chan int, 1000)

func enqueue(w http.ResponseWriter, r *http.Request) {
	recipients, _ := strconv.Atoi(r.FormValue("recipients"))
	select {
	case campaigns <- recipients:
	default:
		http.Error(w, "busy", http.StatusServiceUnavailable)
	}
}

func dispatch() {
	for recipients := range campaigns {
		if err := sendCampaign(recipients); err != nil {
			log.Println(err)
		}
	}
}

func sendCampaign(recipients int) error {
	defer harness.Job()()
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	group := pond.NewPool(4, pond.WithContext(ctx)).NewGroup()
	for range recipients {
		group.Submit(deliver)
	}
	return group.Wait()
}

func deliver() { time.Sleep(40 * time.Millisecond) }

func main() {
	harness.Drive(script)
	go dispatch()
	routes := http.NewServeMux()
	routes.HandleFunc("POST /campaigns", enqueue)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/campaigns?recipients=10", "") },
	Trigger: func() { harness.Send("POST", "/campaigns?recipients=500", "") },
	Symptom: harness.Hang,
}
