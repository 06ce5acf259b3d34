// A service that imports lists of addresses. It queues a whole list at once, and then places each address on the map.
package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/smallnest/chanx"
)

func queueAddresses(list io.Reader) (<-chan string, error) {
	queue := chanx.NewUnboundedChan[string](context.Background(), 8)
	for lines := bufio.NewScanner(list); lines.Scan(); {
		if !strings.Contains(lines.Text(), ",") {
			return nil, fmt.Errorf("no town in %q", lines.Text())
		}
		queue.In <- lines.Text()
	}
	close(queue.In)
	return queue.Out, nil
}

func importList(w http.ResponseWriter, r *http.Request) {
	addresses, err := queueAddresses(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	for address := range addresses {
		time.Sleep(20 * time.Millisecond) // Placing it.
		fmt.Fprintln(w, address)
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /lists", importList)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) {
		go harness.Send("POST", "/lists", strings.Repeat("4 Mill Lane, Ely\n", 30))
		if harness.Triggered() {
			go harness.Send("POST", "/lists", "9 Quay Street, Hull\n12 High Street\n")
		}
	},
	Symptom: harness.Leak,
}
