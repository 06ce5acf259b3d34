// A collector of compressed reports, which limits their size.
package main

import (
	"io"
	"net/http"
	"strings"

	"example.net/services/harness"
	"github.com/klauspost/compress/zstd"
)

const sizeLimit = 32 << 10

func decompressed(body io.Reader) io.Reader {
	// The default is the number of cores, and one core would decode without goroutines.
	return harness.Must(zstd.NewReader(body, zstd.WithDecoderConcurrency(2)))
}

func collect(w http.ResponseWriter, r *http.Request) {
	report, err := io.ReadAll(io.LimitReader(decompressed(r.Body), sizeLimit))
	if err != nil || len(report) == sizeLimit {
		http.Error(w, "bad report", http.StatusBadRequest)
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /reports", collect)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		lines := 100
		if harness.Triggered() && turn%3 == 0 {
			lines = 50_000
		}
		encoder := harness.Must(zstd.NewWriter(nil, zstd.WithWindowSize(32<<10), zstd.WithEncoderConcurrency(1)))
		harness.Send("POST", "/reports", string(encoder.EncodeAll([]byte(strings.Repeat("sensor ok\n", lines)), nil)))
	},
	Symptom: harness.Leak,
}
