// A service that lists the names in a CSS selector, apart from those in its attribute tests.
package main

import (
	"fmt"
	"net/http"

	"example.net/services/harness"
	"github.com/tdewolff/parse/v2/css"
)

func skipAttribute(lexer *css.Lexer) {
	for {
		if token, _ := lexer.Next(); token == css.RightBracketToken {
			return
		}
	}
}

func listNames(w http.ResponseWriter, r *http.Request) {
	for lexer := css.NewLexer(r.Body); ; {
		switch token, text := lexer.Next(); token {
		case css.ErrorToken:
			return
		case css.LeftBracketToken:
			skipAttribute(lexer)
		case css.IdentToken, css.HashToken:
			fmt.Fprintf(w, "%s\n", text)
		}
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /selectors", listNames)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/selectors", "#menu a[target=_blank] > .icon") },
	Trigger: func() { harness.Send("POST", "/selectors", "#menu a[target") },
	Symptom: harness.Spin,
}
