// A service that keeps the checksums of the files in a shared folder.
package main

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"example.net/services/harness"
)

type catalogue struct{ sums sync.Map }

func (c *catalogue) add(path string, entry fs.DirEntry, err error) error {
	if err != nil || entry.IsDir() {
		return err
	}
	content, err := os.ReadFile(path)
	if err == nil {
		c.sums.Store(entry.Name(), sha256.Sum256(content))
	}
	return err
}

func (c *catalogue) keepCurrent(folder string) {
	for range time.Tick(500 * time.Millisecond) {
		done := harness.Job()
		if err := filepath.WalkDir(folder, c.add); err != nil {
			log.Print(err)
		}
		done()
	}
}

func (c *catalogue) show(w http.ResponseWriter, r *http.Request) {
	sum, _ := c.sums.Load(r.PathValue("name"))
	fmt.Fprintf(w, "%x", sum)
}

func share() string {
	folder := harness.Must(filepath.Abs("shared"))
	harness.Check(os.Mkdir(folder, 0o755))
	conn := harness.Must(net.Dial("tcp", harness.PeerAddress()))
	defer conn.Close()
	fmt.Fprint(conn, folder)
	return folder
}

func main() {
	harness.Drive(script)
	var c catalogue
	go c.keepCurrent(share())
	routes := http.NewServeMux()
	routes.HandleFunc("GET /sums/{name}", c.show)
	harness.Serve(routes)
}

var shared = make(chan string, 1)

var script = harness.Script{
	Usual: func(int) { harness.Send("GET", "/sums/minutes.txt", "") },
	Peer: func(conn net.Conn) {
		defer conn.Close()
		folder := string(harness.Must(io.ReadAll(conn)))
		harness.Check(os.WriteFile(filepath.Join(folder, "minutes.txt"), []byte("All agreed."), 0o644))
		shared <- folder
	},
	Trigger: func() { harness.Check(syscall.Mkfifo(filepath.Join(<-shared, "player.control"), 0o644)) },
	Symptom: harness.Hang,
}
