// A service whose workers extract the text of uploaded PDF files for a search index.
package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"

	"example.net/services/harness"
	"github.com/ledongthuc/pdf"
)

var uploads = make(chan []byte, 16)

func extract(file []byte) []byte {
	defer harness.Job()()
	document := harness.Must(pdf.NewReader(bytes.NewReader(file), int64(len(file))))
	return harness.Must(io.ReadAll(harness.Must(document.GetPlainText())))
}

func indexUploads() {
	for file := range uploads {
		log.Printf("indexed %q", extract(file))
	}
}

func upload(_ http.ResponseWriter, r *http.Request) { uploads <- harness.Must(io.ReadAll(r.Body)) }

func main() {
	harness.Drive(script)
	for range 3 {
		go indexUploads()
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /documents", upload)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/documents", onePage("BT <4C6561736520> Tj ET")) },
	Trigger: func() { harness.Send("POST", "/documents", onePage("BT <4C6561")) },
	Symptom: harness.Spin,
}

func onePage(content string) string {
	var file, offsets strings.Builder
	file.WriteString("%PDF-1.4\n")
	for i, object := range []string{
		"<< /Type /Catalog /Pages 2 0 R >>",
		"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
		"<< /Type /Page /Parent 2 0 R /Contents 4 0 R >>",
		fmt.Sprintf("<< /Length %d >>\nstream\n%s\nendstream", len(content), content),
	} {
		fmt.Fprintf(&offsets, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(&file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	const end = "xref\n0 5\n0000000000 65535 f \n%strailer\n<< /Size 5 /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n"
	return file.String() + fmt.Sprintf(end, offsets.String(), file.Len())
}
