// A backup agent that streams archives to an object store without filling the uplink.
package main

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"expvar"
	"fmt"
	"io"
	"log"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

var uploaded = expvar.NewInt("bytes")

type throttledReader struct {
	io.ReadCloser
	uplink *rate.Limiter
}

func (t throttledReader) Read(p []byte) (int, error) {
	n, err := t.ReadCloser.Read(p[:min(len(p), t.uplink.Burst())])
	uploaded.Add(int64(n))
	return n, cmp.Or(err, t.uplink.WaitN(context.Background(), n))
}

func writeArchive(w io.Writer, volume string) error {
	archive := tar.NewWriter(w)
	for i := range 400 {
		extent := bytes.Repeat([]byte{byte(i)}, 64<<10)
		if err := archive.WriteHeader(&tar.Header{Name: fmt.Sprint(volume, "/", i), Size: int64(len(extent))}); err != nil {
			return err
		}
		if _, err := archive.Write(extent); err != nil {
			return err
		}
	}
	return archive.Close()
}

func backUp(volume string, uplink *rate.Limiter) error {
	pr, pw := io.Pipe()
	go func() { pw.CloseWithError(writeArchive(pw, volume)) }()
	resp, err := http.Post("http://"+harness.PeerAddress()+"/"+volume, "application/x-tar", throttledReader{pr, uplink})
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func backUpAll(volumes ...string) {
	uplink := rate.NewLimiter(256<<10, 16<<10)
	for ; ; time.Sleep(time.Minute) {
		results := make(chan error)
		for _, volume := range volumes {
			go func() { results <- backUp(volume, uplink) }()
		}
		for range volumes {
			if err := <-results; err != nil {
				log.Println("error:", err)
			}
		}
	}
}

func main() {
	harness.Drive(script)
	go backUpAll("mail", "photos", "wiki")
	harness.Serve(http.NewServeMux())
}

var script = harness.Script{Peer: load.HTTP(func(_ http.ResponseWriter, r *http.Request) { io.Copy(io.Discard, r.Body) })}
