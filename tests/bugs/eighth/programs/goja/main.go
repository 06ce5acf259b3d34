// A service that works out how many instalments repay a loan, by a rule that the lender writes in JavaScript.
package main

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"example.net/services/harness"
	"github.com/dop251/goja"
)

var rule = goja.MustCompile("rule.js", `
	var months = 0;
	while (owed > 0) {
		owed += Math.round(owed / 100) - payment;
		months++;
	}
	months`, true)

func instalments(w http.ResponseWriter, r *http.Request) {
	time.Sleep(60 * time.Millisecond) // Looking up the borrower.
	engine := goja.New()
	for _, name := range []string{"owed", "payment"} {
		harness.Check(engine.Set(name, harness.Must(strconv.Atoi(r.FormValue(name)))))
	}
	fmt.Fprint(w, harness.Must(engine.RunProgram(rule)))
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /instalments", instalments)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		go harness.Send("GET", fmt.Sprint("/instalments?owed=90000&payment=", 1000+turn), "")
		go harness.Send("GET", "/instalments?owed=4000&payment=250", "")
	},
	Trigger: func() { harness.Send("GET", "/instalments?owed=90000&payment=900", "") },
	Symptom: harness.Spin,
}
