// A service that looks up postcodes in another, and has a default for those that are unknown there.
package main

import (
	"fmt"
	"io"
	"net"
	"net/http"

	"example.net/services/harness"
	"example.net/services/outside"
)

func locate(w http.ResponseWriter, r *http.Request) {
	response, err := http.Get("http://" + harness.PeerAddress() + "/" + r.PathValue("postcode"))
	if err != nil || response.StatusCode != http.StatusOK {
		fmt.Fprint(w, "elsewhere")
		return
	}
	defer response.Body.Close()
	io.Copy(w, response.Body)
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /towns/{postcode}", locate)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		if harness.Triggered() && turn%3 == 0 {
			harness.Send("GET", "/towns/0000", "")
		}
		harness.Send("GET", "/towns/5003", "")
	},
	Peer:    outside.RawHTTP(gazetteer),
	Symptom: harness.Leak,
}

func gazetteer(conn net.Conn, request *http.Request) {
	status, body := "404 Not Found", "unknown"
	if request.URL.Path == "/5003" {
		status, body = "200 OK", "Bergen"
	}
	fmt.Fprintf(conn, "HTTP/1.1 %s\r\nContent-Length: %d\r\n\r\n%s", status, len(body), body)
}
