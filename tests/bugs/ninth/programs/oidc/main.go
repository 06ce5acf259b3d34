// A service that tells users where to sign in. A loop keeps each tenant's identity provider up to date.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"strings"
	"sync"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/coreos/go-oidc/v3/oidc"
)

var providers sync.Map

func discover(ctx context.Context) {
	defer harness.Job()()
	for _, tenant := range []string{"acme", "globex", "initech"} {
		provider, err := oidc.NewProvider(ctx, "http://"+harness.PeerAddress()+"/"+tenant)
		if err != nil {
			log.Print(err)
			continue
		}
		providers.Store(tenant, provider)
	}
}

func reconcile(ctx context.Context) {
	for range time.Tick(800 * time.Millisecond) {
		discover(ctx)
	}
}

func signIn(w http.ResponseWriter, r *http.Request) {
	provider, known := providers.Load(r.PathValue("tenant"))
	if !known {
		http.NotFound(w, r)
		return
	}
	fmt.Fprint(w, provider.(*oidc.Provider).Endpoint().AuthURL)
}

func main() {
	harness.Drive(script)
	discover(context.Background())
	go reconcile(context.Background())
	routes := http.NewServeMux()
	routes.HandleFunc("GET /sign-in/{tenant}", signIn)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("GET", "/sign-in/acme", "") },
	Peer: outside.HTTP(func(w http.ResponseWriter, r *http.Request) {
		tenant := strings.Split(r.URL.Path, "/")[1]
		if harness.Triggered() && tenant == "globex" {
			<-r.Context().Done()
			return
		}
		time.Sleep(70 * time.Millisecond)
		issuer := "http://" + r.Host + "/" + tenant
		json.NewEncoder(w).Encode(map[string]string{"issuer": issuer, "authorization_endpoint": issuer + "/authorize"})
	}),
	Symptom: harness.Hang,
}
