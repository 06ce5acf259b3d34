// A service that streams account statements while it puts them together.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/acomagu/bufpipe"
)

const trailer = "END"

func writeStatement(out *bufpipe.PipeWriter, account string) {
	for month := range 3 {
		time.Sleep(20 * time.Millisecond) // Reading the ledger.
		if account == "archived" && month > 0 {
			out.CloseWithError(errors.New("the ledger is in cold storage"))
			return
		}
		fmt.Fprintln(out, account, month)
	}
	fmt.Fprintln(out, trailer)
	out.Close()
}

func sendStatement(w http.ResponseWriter, r *http.Request) {
	in, out := bufpipe.New(nil)
	defer in.Close()
	go writeStatement(out, r.PathValue("account"))
	lines := bufio.NewScanner(in)
	for lines.Scan() && lines.Text() != trailer {
		fmt.Fprintln(w, lines.Text())
	}
	if lines.Err() != nil {
		fmt.Fprintln(w, "incomplete:", lines.Err())
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /statements/{account}", sendStatement)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		account := "current"
		if harness.Triggered() && turn%6 == 0 {
			account = "archived"
		}
		harness.Send("GET", "/statements/"+account, "")
	},
	Symptom: harness.Hang,
}
