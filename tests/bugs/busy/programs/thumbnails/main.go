// An image service that bounds the memory of its decoders with a weighted semaphore.
package main

import (
	"context"
	"expvar"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

var (
	budget   = semaphore.NewWeighted(8)
	rendered = expvar.NewInt("thumbnails")
)

func fetchOriginal(ctx context.Context, name string) (image.Image, error) {
	req, err := http.NewRequestWithContext(ctx, "GET", "http://"+harness.PeerAddress()+"/"+name, nil)
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return png.Decode(resp.Body)
}

func thumbnail(w http.ResponseWriter, r *http.Request) {
	weight := int64(1 + len(r.PathValue("name"))%3)
	if err := budget.Acquire(r.Context(), weight); err != nil {
		return
	}
	defer budget.Release(weight)
	src, err := fetchOriginal(r.Context(), r.PathValue("name"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	dst := image.NewGray(image.Rect(0, 0, 16, 16))
	for i := range 16 * 16 {
		dst.Set(i%16, i/16, src.At(i%16*4, i/16*4))
	}
	png.Encode(w, dst)
	rendered.Add(1)
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /thumbs/{name}", thumbnail)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: load.Clients(24, 50*time.Millisecond, func(id int) error {
		return load.Call("GET", fmt.Sprintf("/thumbs/%d.png", id*id), "", "PNG")
	}),
	Peer: load.HTTP(func(w http.ResponseWriter, _ *http.Request) {
		load.About(200 * time.Millisecond)
		png.Encode(w, image.NewGray(image.Rect(0, 0, 64, 64)))
	}),
	Swing: 20,
}
