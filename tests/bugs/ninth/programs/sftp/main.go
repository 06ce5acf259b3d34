// A service that keeps statements on an SFTP server, and serves all of one or only its start.
package main

import (
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"

	"example.net/services/harness"
	"github.com/pkg/sftp"
)

type archive struct{ remote *sftp.Client }

// A download reads ahead through a pipe, since WriteTo is much faster than Read.
type download struct {
	*io.PipeReader
	file *sftp.File
}

func (d download) fill(pipe *io.PipeWriter) {
	_, err := d.file.WriteTo(pipe)
	pipe.CloseWithError(err)
}

func (d download) Close() error {
	defer d.PipeReader.Close()
	return d.file.Close()
}

func (a archive) store(_ http.ResponseWriter, r *http.Request) {
	file := harness.Must(a.remote.Create("/" + r.PathValue("name")))
	defer file.Close()
	harness.Must(io.Copy(file, r.Body))
}

func (a archive) fetch(w http.ResponseWriter, r *http.Request) {
	reader, writer := io.Pipe()
	d := download{reader, harness.Must(a.remote.Open("/" + r.PathValue("name")))}
	defer d.Close()
	go d.fill(writer)
	if size, err := strconv.ParseInt(r.FormValue("first"), 10, 64); err == nil {
		io.CopyN(w, d, size)
		return
	}
	io.Copy(w, d)
}

func main() {
	harness.Drive(script)
	conn := harness.Must(net.Dial("tcp", harness.PeerAddress()))
	a := archive{harness.Must(sftp.NewClientPipe(conn, conn))}
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /statements/{name}", a.store)
	routes.HandleFunc("GET /statements/{name}", a.fetch)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		if turn == 0 {
			harness.Send("PUT", "/statements/march", strings.Repeat("2024-03-01,rent,900\n", 1200))
			return
		}
		go harness.Send("GET", "/statements/march", "")
		if harness.Triggered() && turn%12 == 0 {
			go harness.Send("GET", "/statements/march?first=200", "")
		}
	},
	Peer:    func(conn net.Conn) { sftp.NewRequestServer(conn, sftp.InMemHandler()).Serve() },
	Symptom: harness.Hang,
}
