// A service that builds a product page from three backends, each behind a circuit breaker.
package main

import (
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"example.net/services/harness"
	"github.com/afex/hystrix-go/hystrix"
)

var backends = []string{"price", "stock", "reviews"}

// configure drops the circuits, since one that exists keeps its old limit.
func configure(limit int) {
	for _, backend := range backends {
		hystrix.ConfigureCommand(backend, hystrix.CommandConfig{Timeout: 2000, MaxConcurrentRequests: limit})
	}
	hystrix.Flush()
}

func ask(backend string) (answer string, err error) {
	conn := harness.Must(net.Dial("tcp", harness.PeerAddress()))
	defer conn.Close()
	conn.SetDeadline(time.Now().Add(2 * time.Second))
	fmt.Fprintln(conn, backend)
	_, err = fmt.Fscan(conn, &answer)
	return answer, err
}

func productPage(w http.ResponseWriter, _ *http.Request) {
	for _, backend := range backends {
		answers := make(chan string, 1)
		err := hystrix.Do(backend, func() error {
			answer, err := ask(backend)
			answers <- answer
			return err
		}, nil)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		fmt.Fprintln(w, <-answers)
	}
}

func main() {
	harness.Drive(script)
	configure(20)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /product", productPage)
	routes.HandleFunc("PUT /limit/{limit}", func(_ http.ResponseWriter, r *http.Request) {
		configure(harness.Must(strconv.Atoi(r.PathValue("limit"))))
	})
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		go harness.Send("GET", "/product", "")
		if harness.Triggered() && turn%6 == 0 {
			harness.Send("PUT", fmt.Sprint("/limit/", 20+turn%5), "")
		}
	},
	Peer: func(conn net.Conn) {
		defer conn.Close()
		var backend string
		fmt.Fscan(conn, &backend)
		time.Sleep(70 * time.Millisecond)
		fmt.Fprintln(conn, len(backend))
	},
	Symptom: harness.Leak,
}
