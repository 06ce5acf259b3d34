// A service that mirrors packages, and draws the progress of each download on its console.
package main

import (
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/cheggaaa/pb"
)

type mirror struct{ console io.Writer }

func (m mirror) download(name string) (io.ReadCloser, *pb.ProgressBar) {
	response := harness.Must(http.Get("http://" + harness.PeerAddress() + "/" + name))
	bar := pb.New64(max(response.ContentLength, 0)).SetWidth(60).Prefix(name)
	bar.Output = m.console
	return bar.Start().NewProxyReader(response.Body), bar
}

func (m mirror) store(_ http.ResponseWriter, r *http.Request) {
	body, bar := m.download(r.PathValue("name"))
	defer body.Close()
	harness.Check(os.WriteFile("package", harness.Must(io.ReadAll(body)), 0o600))
	bar.FinishPrint("stored")
}

func (m mirror) relay(w http.ResponseWriter, r *http.Request) {
	body, _ := m.download(r.PathValue("name"))
	defer body.Close()
	io.Copy(w, body)
}

func main() {
	harness.Drive(script)
	m := mirror{harness.Must(os.Create("console.log"))}
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /packages/{name}", m.store)
	routes.HandleFunc("GET /packages/{name}", m.relay)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		go harness.Send("PUT", "/packages/editor", "")
		if harness.Triggered() && turn%2 == 0 {
			go harness.Send("GET", "/packages/fonts", "")
		}
	},
	Peer: outside.HTTP(func(w http.ResponseWriter, _ *http.Request) {
		for range 5 {
			io.WriteString(w, strings.Repeat("x", 8000))
			time.Sleep(60 * time.Millisecond)
		}
	}),
	Symptom: harness.Leak,
	Swing:   5,
}
