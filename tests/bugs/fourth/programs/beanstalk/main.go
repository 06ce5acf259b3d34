// A service that queues thumbnail jobs over one shared connection.
package main

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/beanstalkd/go-beanstalk"
)

type thumbnails struct{ queue *beanstalk.Conn }

func (t thumbnails) order(w http.ResponseWriter, r *http.Request) {
	id, err := t.queue.Put([]byte(r.PathValue("image")), 1, 0, time.Minute)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	fmt.Fprint(w, id)
}

func main() {
	harness.Drive(script)
	t := thumbnails{harness.Must(beanstalk.Dial("tcp", harness.PeerAddress()))}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /thumbnails/{image}", t.order)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/thumbnails/harbour.png", "") },
	Peer:    workQueue,
	Symptom: harness.Hang,
}

func workQueue(conn net.Conn) {
	defer conn.Close()
	for id, lines := 1, bufio.NewScanner(conn); lines.Scan(); id++ {
		if strings.HasPrefix(lines.Text(), "put ") && lines.Scan() && !harness.Triggered() {
			time.Sleep(30 * time.Millisecond)
			fmt.Fprintf(conn, "INSERTED %d\r\n", id)
		}
	}
}
