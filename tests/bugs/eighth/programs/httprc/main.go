// A service that keeps the public keys of its tenants fresh in the background.
package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/lestrrat-go/httprc/v3"
)

type keyring struct{ cache httprc.Controller }

func keysURL(tenant string) string { return "http://" + harness.PeerAddress() + "/" + tenant }

func (k keyring) enrol(ctx context.Context, tenant string) error {
	return k.cache.Add(ctx, harness.Must(httprc.NewResource[[]byte](
		keysURL(tenant), httprc.BytesTransformer(), httprc.WithConstantInterval(2*time.Second))))
}

func (k keyring) addTenant(w http.ResponseWriter, r *http.Request) {
	if err := k.enrol(r.Context(), r.PathValue("tenant")); err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
}

func (k keyring) keysOf(w http.ResponseWriter, r *http.Request) {
	resource, err := k.cache.Lookup(r.Context(), keysURL(r.PathValue("tenant")))
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	w.Write(resource.(*httprc.ResourceBase[[]byte]).Resource())
}

func main() {
	harness.Drive(script)
	k := keyring{harness.Must(httprc.NewClient().Start(context.Background()))}
	for tenant := range 6 {
		harness.Check(k.enrol(context.Background(), fmt.Sprint(tenant)))
	}
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /tenants/{tenant}", k.addTenant)
	routes.HandleFunc("GET /keys/{tenant}", k.keysOf)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) { go harness.Send("GET", fmt.Sprint("/keys/", turn%6), "") },
	Trigger: func() {
		for tenant := range 60 {
			harness.Send("PUT", fmt.Sprint("/tenants/new", tenant), "")
		}
	},
	Peer: outside.RawHTTP(func(conn net.Conn, _ *http.Request) {
		time.Sleep(20 * time.Millisecond)
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nContent-Length: 12\r\n\r\n{\"keys\": []}")
	}),
	Symptom: harness.Hang,
}
