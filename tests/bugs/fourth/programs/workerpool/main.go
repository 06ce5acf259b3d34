// A service that resizes the pictures of an album in parallel.
package main

import (
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/gammazero/workerpool"
)

func resize() { time.Sleep(40 * time.Millisecond) }

func resizeAlbum(_ http.ResponseWriter, r *http.Request) {
	pool := workerpool.New(4)
	pictures := strings.Fields(r.FormValue("pictures"))
	if len(pictures) == 0 {
		return
	}
	for range pictures {
		pool.Submit(resize)
	}
	pool.StopWait()
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /albums", resizeAlbum)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		pictures := "a+b+c+d+e+f"
		if harness.Triggered() && turn%2 == 0 {
			pictures = ""
		}
		harness.Send("POST", "/albums?pictures="+pictures, "")
	},
	Symptom: harness.Leak,
}
