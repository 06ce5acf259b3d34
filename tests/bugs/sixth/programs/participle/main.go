// A service that checks the paths of settings, such as mail/relay/host.
package main

import (
	"fmt"
	"net/http"

	"example.net/services/harness"
	"github.com/alecthomas/participle"
	"github.com/alecthomas/participle/lexer/ebnf"
)

const tokens = `
	Word = letter { letter } .
	Slash = "/" .
	Space = { " " } .
	letter = "a"…"z" .
`

type path struct {
	Section string   `parser:"@Word"`
	Keys    []string `parser:"{ Slash @Word }"`
}

type checker struct{ parser *participle.Parser }

func (c checker) check(w http.ResponseWriter, r *http.Request) {
	var parsed path
	if err := c.parser.Parse(r.Body, &parsed); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	fmt.Fprintln(w, parsed.Section, parsed.Keys)
}

func main() {
	harness.Drive(script)
	lexer := harness.Must(ebnf.New(tokens))
	c := checker{participle.MustBuild(&path{}, participle.Lexer(lexer), participle.Elide("Space"))}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /paths", c.check)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/paths", "mail/relay/host") },
	Trigger: func() { harness.Send("POST", "/paths", "mail/relay2/host") },
	Symptom: harness.Spin,
}
