// A checkout that gets a shipping quote while it checks the coupon.
package main

import (
	"fmt"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/samber/lo"
)

var discounts = map[string]int{"": 0, "SPRING": 200}

func quoteShipping() int {
	time.Sleep(30 * time.Millisecond)
	return 499
}

func checkOut(w http.ResponseWriter, r *http.Request) {
	shipping := lo.Async(quoteShipping)
	discount, valid := discounts[r.FormValue("coupon")]
	if !valid {
		http.Error(w, "unknown coupon", http.StatusBadRequest)
		return
	}
	fmt.Fprintln(w, <-shipping-discount)
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /checkout", checkOut)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		coupon := "SPRING"
		if harness.Triggered() && turn%2 == 0 {
			coupon = "WINTER"
		}
		harness.Send("POST", "/checkout?coupon="+coupon, "")
	},
	Symptom: harness.Leak,
}
