// A service that scales the photos of albums, with one pool for the albums and their photos.
package main

import (
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/alitto/pond"
)

type studio struct{ pool *pond.WorkerPool }

func scalePhoto() { time.Sleep(15 * time.Millisecond) }

func (s studio) scaleAlbum() {
	time.Sleep(20 * time.Millisecond) // Reads the album's index.
	photos := s.pool.Group()
	for range 5 {
		photos.Submit(scalePhoto)
	}
	photos.Wait()
}

func (s studio) export(_ http.ResponseWriter, r *http.Request) {
	albums := s.pool.Group()
	for range strings.SplitSeq(r.FormValue("albums"), ",") {
		albums.Submit(s.scaleAlbum)
	}
	albums.Wait()
}

func main() {
	harness.Drive(script)
	s := studio{pond.New(6, 1000, pond.MinWorkers(6))}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /exports", s.export)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/exports?albums=spring,summer", "") },
	Trigger: func() { harness.Send("POST", "/exports?albums=jan,feb,mar,apr,may,jun,jul,aug,sep,oct", "") },
	Symptom: harness.Hang,
}
