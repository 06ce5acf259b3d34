// A webhook sender with a goroutine for each delivery.
package main

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"expvar"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

var (
	delivered = expvar.NewInt("deliveries")
	client    = &http.Client{Timeout: 5 * time.Second}
	schedule  = []time.Duration{0, time.Second, 3 * time.Second, 10 * time.Second}
)

func attempt(payload []byte, n int) bool {
	mac := hmac.New(sha256.New, []byte("example"))
	mac.Write(payload)
	req := harness.Must(http.NewRequest("POST", "http://"+harness.PeerAddress(), bytes.NewReader(payload)))
	req.Header.Set("X-Signature", fmt.Sprintf("%x", mac.Sum(nil)))
	req.Header.Set("X-Attempt", strconv.Itoa(n))
	resp, err := client.Do(req)
	if err != nil {
		return false
	}
	resp.Body.Close()
	return resp.StatusCode == http.StatusOK
}

func deliver(payload []byte) {
	for n, delay := range schedule {
		time.Sleep(delay)
		if attempt(payload, n) {
			delivered.Add(1)
			return
		}
	}
	log.Printf("error: gave up on %s", payload)
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /events", func(w http.ResponseWriter, r *http.Request) {
		payload, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		go deliver(payload)
	})
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: load.Clients(5, 200*time.Millisecond, func(int) error { return load.Call("POST", "/events", `{"type":"paid"}`, "") }),
	Peer: load.HTTP(func(w http.ResponseWriter, r *http.Request) {
		load.About(100 * time.Millisecond)
		if r.Header.Get("X-Attempt") != "2" && rand.N(2) == 0 {
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}),
	Swing: 60,
}
