// A service that caches permissions for each tenant, and drops a tenant's cache when its policy changes.
package main

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"example.net/services/harness"
	"github.com/hashicorp/golang-lru/v2/expirable"
)

type permissions struct {
	mu      sync.Mutex
	tenants map[string]*expirable.LRU[string, bool]
}

func (p *permissions) of(tenant string) *expirable.LRU[string, bool] {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tenants[tenant] == nil {
		p.tenants[tenant] = expirable.NewLRU[string, bool](1000, nil, 5*time.Minute)
	}
	return p.tenants[tenant]
}

func (p *permissions) check(w http.ResponseWriter, r *http.Request) {
	cache, user := p.of(r.PathValue("tenant")), r.PathValue("user")
	allowed, known := cache.Get(user)
	if !known {
		allowed = user != "guest"
		cache.Add(user, allowed)
	}
	fmt.Fprint(w, allowed)
}

func (p *permissions) changePolicy(_ http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.tenants, r.PathValue("tenant"))
}

func main() {
	harness.Drive(script)
	p := &permissions{tenants: map[string]*expirable.LRU[string, bool]{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /tenants/{tenant}/users/{user}", p.check)
	routes.HandleFunc("PUT /tenants/{tenant}/policy", p.changePolicy)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		tenant := fmt.Sprint("/tenants/", turn%5)
		harness.Send("GET", tenant+"/users/ada", "")
		if harness.Triggered() && turn%2 == 0 {
			harness.Send("PUT", tenant+"/policy", "")
		}
	},
	Symptom: harness.Leak,
}
