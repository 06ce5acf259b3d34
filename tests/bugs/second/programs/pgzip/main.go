// A registry that takes compressed manifests and blobs.
package main

import (
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"example.net/services/harness"
	"github.com/klauspost/pgzip"
)

func store(kind string, content io.Reader) error {
	if kind == "manifest" {
		return json.NewDecoder(content).Decode(new(map[string]any))
	}
	_, err := io.Copy(sha256.New(), content)
	return err
}

func upload(w http.ResponseWriter, r *http.Request) {
	content := harness.Must(pgzip.NewReader(r.Body))
	defer content.Close()
	harness.Check(store(r.PathValue("kind"), content))
	// Reading to the end verifies the checksum.
	if rest, err := io.ReadAll(content); err != nil || len(rest) > 0 {
		http.Error(w, "damaged upload", http.StatusBadRequest)
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /uploads/{kind}", upload)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("PUT", "/uploads/manifest", compressed(`{"layers": 1}`))
		if harness.Triggered() && turn%8 == 0 {
			harness.Send("PUT", "/uploads/blob", compressed("a layer"))
		}
	},
	Symptom: harness.Hang,
}

func compressed(text string) string {
	var packed strings.Builder
	packer := gzip.NewWriter(&packed)
	fmt.Fprint(packer, text)
	harness.Check(packer.Close())
	return packed.String()
}
