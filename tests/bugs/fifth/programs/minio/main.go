// A service that serves photos from an object store, or only tells their size.
package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

type album struct{ store *minio.Client }

func (a album) photo(w http.ResponseWriter, r *http.Request) {
	object, err := a.store.GetObject(context.Background(), "photos", r.PathValue("name"), minio.GetObjectOptions{})
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	info, err := object.Stat()
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	if r.FormValue("only") == "size" {
		fmt.Fprint(w, info.Size)
		return
	}
	defer object.Close()
	io.Copy(w, object)
}

func main() {
	harness.Drive(script)
	anonymous := &minio.Options{Region: "local", Creds: credentials.NewStaticV4("", "", "")}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /photos/{name}", album{harness.Must(minio.New(harness.PeerAddress(), anonymous))}.photo)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("GET", "/photos/harbour", "")
		if harness.Triggered() && turn%2 == 0 {
			harness.Send("GET", "/photos/harbour?only=size", "")
		}
	},
	Peer:    outside.RawHTTP(store),
	Symptom: harness.Leak,
}

func store(conn net.Conn, request *http.Request) {
	fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nLast-Modified: Mon, 01 Jan 2024 00:00:00 GMT\r\nContent-Length: 6\r\n\r\n")
	if request.Method == "GET" {
		fmt.Fprint(conn, "pixels")
	}
}
