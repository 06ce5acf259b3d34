// A service that splits bills, and keeps what each table owes a head.
package main

import (
	"fmt"
	"net/http"
	"strconv"

	"example.net/services/harness"
	"github.com/puzpuzpuz/xsync/v4"
)

var shares = xsync.NewMap[string, int]()

func order(w http.ResponseWriter, r *http.Request) {
	cents, _ := strconv.Atoi(r.FormValue("cents"))
	guests, _ := strconv.Atoi(r.FormValue("guests"))
	share, _ := shares.Compute(r.PathValue("table"), func(share int, _ bool) (int, xsync.ComputeOp) {
		return share + cents/guests, xsync.UpdateOp
	})
	fmt.Fprintln(w, share)
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /tables/{table}", order)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(turn int) { harness.Send("POST", fmt.Sprintf("/tables/%d?cents=900&guests=3", turn%5), "") },
	Trigger: func() { harness.Send("POST", "/tables/2?cents=900", "") },
	Symptom: harness.Hang,
}
