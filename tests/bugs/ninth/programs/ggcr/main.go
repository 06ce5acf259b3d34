// A service that packs each uploaded site as an image, and keeps the images in an OCI layout.
package main

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"net/http"

	"example.net/services/harness"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

type shelf struct{ images layout.Path }

func pack(page []byte) tarball.Opener {
	var packed bytes.Buffer
	files := tar.NewWriter(&packed)
	harness.Check(files.WriteHeader(&tar.Header{Name: "index.html", Mode: 0o644, Size: int64(len(page))}))
	harness.Must(files.Write(page))
	harness.Check(files.Close())
	return func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed.Bytes())), nil }
}

func (s shelf) publish(w http.ResponseWriter, r *http.Request) {
	layer := harness.Must(tarball.LayerFromOpener(pack(harness.Must(io.ReadAll(r.Body)))))
	image := harness.Must(mutate.AppendLayers(empty.Image, layer))
	harness.Check(s.images.WriteImage(image))
	fmt.Fprint(w, harness.Must(image.Digest()))
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /sites", shelf{harness.Must(layout.Write("images", empty.Index))}.publish)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		page := fmt.Sprint("<h1>Edition ", turn, "</h1>")
		harness.Send("POST", "/sites", page)
		if harness.Triggered() && turn%2 == 0 {
			harness.Send("POST", "/sites", page)
		}
	},
	Symptom: harness.Leak,
}
