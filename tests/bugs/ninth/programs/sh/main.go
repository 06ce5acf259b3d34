// A service that runs a shell hook, in an embedded interpreter, for every push to a branch.
package main

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"example.net/services/harness"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

const hook = `
rules() { printf '%s\n' size licence style; }
case $BRANCH in
draft-*) test -e <(rules) && echo "rules will apply to $BRANCH" ;;
*) while read -r rule; do echo "$BRANCH meets $rule"; done < <(rules) ;;
esac
`

func push(w http.ResponseWriter, r *http.Request) {
	time.Sleep(50 * time.Millisecond) // Storing the commits.
	program := harness.Must(syntax.NewParser().Parse(strings.NewReader(hook), "hook"))
	shell := harness.Must(interp.New(interp.StdIO(nil, w, w), interp.Env(expand.ListEnviron("BRANCH="+r.PathValue("branch")))))
	if err := shell.Run(r.Context(), program); err != nil {
		http.Error(w, err.Error(), http.StatusForbidden)
	}
}

func main() {
	harness.Drive(script)
	os.Setenv("TMPDIR", harness.Must(os.Getwd())) // So that the named pipes go when the service's folder does.
	routes := http.NewServeMux()
	routes.HandleFunc("POST /branches/{branch}", push)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(turn int) { go harness.Send("POST", fmt.Sprint("/branches/fix-", turn), "") },
	Trigger: func() { harness.Send("POST", "/branches/draft-menu", "") },
	Symptom: harness.Hang,
}
