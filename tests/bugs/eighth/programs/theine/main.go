// A service that counts the items in shopping baskets. When a guest's pass expires, the guest's items go too.
package main

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/Yiling-J/theine-go"
)

type baskets struct{ cache *theine.Cache[string, int] }

func (b *baskets) removed(key string, _ int, reason theine.RemoveReason) {
	if guest, ok := strings.CutPrefix(key, "pass:"); ok && reason == theine.EXPIRED {
		b.empty(guest)
	}
}

func (b *baskets) empty(owner string) {
	b.cache.Range(func(key string, _ int) bool {
		if strings.HasPrefix(key, owner+"/") {
			b.cache.Delete(key)
		}
		return true
	})
}

func (b *baskets) admit(_ http.ResponseWriter, r *http.Request) {
	b.cache.SetWithTTL("pass:"+r.PathValue("owner"), 0, 1, 2*time.Second)
}

func (b *baskets) add(w http.ResponseWriter, r *http.Request) {
	time.Sleep(50 * time.Millisecond) // Checking the stock.
	key := r.PathValue("owner") + "/" + r.PathValue("item")
	count, _ := b.cache.Get(key)
	b.cache.SetWithTTL(key, count+1, 1, time.Hour)
	fmt.Fprint(w, count+1)
}

func main() {
	harness.Drive(script)
	b := new(baskets)
	b.cache = harness.Must(theine.NewBuilder[string, int](5000).RemovalListener(b.removed).Build())
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /guests/{owner}", b.admit)
	routes.HandleFunc("POST /baskets/{owner}/{item}", b.add)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		for item := range 4 {
			go harness.Send("POST", fmt.Sprintf("/baskets/member%d/%d", turn%50, item), "")
		}
	},
	Trigger: func() {
		harness.Send("PUT", "/guests/visitor", "")
		for {
			harness.Send("POST", "/baskets/visitor/tea", "")
			time.Sleep(time.Second)
		}
	},
	Symptom: harness.Hang,
}
