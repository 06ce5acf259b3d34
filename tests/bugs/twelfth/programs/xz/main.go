// A service that fetches compressed package lists from a mirror, and reports their unpacked size.
package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"

	"example.net/services/harness"
	"example.net/services/outside"
	"github.com/ulikunitz/xz"
)

func unpackedSize(list string) (int64, error) {
	response, err := http.Get("http://" + harness.PeerAddress() + "/" + list)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	unpacked, err := xz.NewReader(bufio.NewReaderSize(response.Body, 1<<16))
	if err != nil {
		return 0, err
	}
	return io.Copy(io.Discard, io.LimitReader(unpacked, 1<<20))
}

func refresh(w http.ResponseWriter, r *http.Request) {
	size, err := unpackedSize(r.PathValue("list"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	fmt.Fprintln(w, size, "bytes")
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /lists/{list}", refresh)
	harness.Serve(routes)
}

func playMirror(w http.ResponseWriter, r *http.Request) {
	var archive bytes.Buffer
	packer := harness.Must(xz.WriterConfig{DictCap: 1 << 12}.NewWriter(&archive))
	fmt.Fprintln(packer, "editor 1.4")
	harness.Check(packer.Close())
	if r.URL.Path != "/damaged" {
		archive.WriteTo(w)
		return
	}
	// The stream's header and the mark of its index, and then a number whose every byte promises another.
	w.Write(append(archive.Next(xz.HeaderLen), 0))
	for filler := bytes.Repeat([]byte{0xff}, 1<<16); ; {
		if _, err := w.Write(filler); err != nil {
			return
		}
	}
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/lists/stable", "") },
	Trigger: func() { harness.Send("POST", "/lists/damaged", "") },
	Peer:    outside.HTTP(playMirror),
	Symptom: harness.Spin,
}
