// A proxy that saves each package to disk while it passes the package on.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strings"

	"example.net/services/harness"
)

const largestSaved = 256 << 10

func save(name string, content io.Reader) error {
	file, err := os.Create(name + ".pkg")
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.CopyN(file, content, largestSaved); err != io.EOF {
		return errors.Join(errors.New("not saved"), err, os.Remove(file.Name()))
	}
	return nil
}

func download(w http.ResponseWriter, r *http.Request) {
	upstream, err := http.Get("http://" + harness.PeerAddress() + r.URL.Path)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer upstream.Body.Close()
	fromProxy, toDisk := io.Pipe()
	saved := make(chan error, 1)
	go func() { saved <- save(r.PathValue("name"), fromProxy) }()
	_, err = io.Copy(w, io.TeeReader(upstream.Body, toDisk))
	toDisk.CloseWithError(err)
	if err := <-saved; err != nil {
		log.Print(err)
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /packages/{name}", download)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("GET", "/packages/linter", "")
		if harness.Triggered() && turn%4 == 0 {
			go harness.Send("GET", "/packages/compiler", "")
		}
	},
	Peer: func(conn net.Conn) {
		defer conn.Close()
		size := largestSaved / 4
		if harness.Must(http.ReadRequest(bufio.NewReader(conn))).URL.Path == "/packages/compiler" {
			size = largestSaved * 2
		}
		fmt.Fprintf(conn, "HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s", size, strings.Repeat("x", size))
	},
	Symptom: harness.Hang,
}
