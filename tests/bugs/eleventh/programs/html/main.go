// A service whose workers count the links in incoming mail.
package main

import (
	"bytes"
	"io"
	"log"
	"net/http"

	"example.net/services/harness"
	"golang.org/x/net/html"
)

var inbox = make(chan []byte, 16)

func countLinks(node *html.Node) (links int) {
	if node.Type == html.ElementNode && node.Data == "a" {
		links++
	}
	for child := node.FirstChild; child != nil; child = child.NextSibling {
		links += countLinks(child)
	}
	return links
}

func inspect(mail []byte) {
	defer harness.Job()()
	log.Print(countLinks(harness.Must(html.Parse(bytes.NewReader(mail)))), " links")
}

func inspectInbox() {
	for mail := range inbox {
		inspect(mail)
	}
}

func receive(_ http.ResponseWriter, r *http.Request) { inbox <- harness.Must(io.ReadAll(r.Body)) }

func main() {
	harness.Drive(script)
	for range 4 {
		go inspectInbox()
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /mail", receive)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("POST", "/mail", `<table><tr><td><a href="/sale">Sale</a></table>`) },
	Trigger: func() {
		harness.Send("POST", "/mail", "<p>Sale</p><table><tbody><svg><td><desc><select></select></tbody>")
	},
	Symptom: harness.Spin,
}
