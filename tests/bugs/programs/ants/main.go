// A photo service that makes thumbnails on a worker pool.
package main

import (
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"github.com/panjf2000/ants/v2"
)

type gallery struct {
	pool       *ants.Pool
	thumbnails atomic.Int64
}

func (g *gallery) addAlbum(http.ResponseWriter, *http.Request) {
	harness.Check(g.pool.Submit(g.unpack))
}

func (g *gallery) unpack() {
	time.Sleep(150 * time.Millisecond)
	for range 3 {
		harness.Check(g.pool.Submit(g.resize))
	}
}

func (g *gallery) resize() {
	time.Sleep(20 * time.Millisecond)
	g.thumbnails.Add(1)
}

func main() {
	harness.Drive(script)
	g := &gallery{pool: harness.Must(ants.NewPool(8))}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /albums", g.addAlbum)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("POST", "/albums", "") },
	Trigger: func() {
		for range 12 {
			go harness.Send("POST", "/albums", "")
		}
	},
	Symptom: harness.Hang,
}
