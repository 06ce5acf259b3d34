// A service that answers who may do what, and lists its roles for auditors.
package main

import (
	"fmt"
	"net/http"

	"example.net/services/harness"
	"github.com/mikespook/gorbac"
)

type policy struct{ roles *gorbac.RBAC }

func (p policy) allows(role, action string) bool {
	return p.roles.IsGranted(role, gorbac.NewStdPermission(action), nil)
}

func (p policy) check(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, p.allows(r.PathValue("role"), r.PathValue("action")))
}

func (p policy) list(w http.ResponseWriter, r *http.Request) {
	action := r.FormValue("may")
	gorbac.Walk(p.roles, func(role gorbac.Role, parents []string) error {
		if action == "" || p.allows(role.ID(), action) {
			fmt.Fprintln(w, role.ID(), parents)
		}
		return nil
	})
}

func main() {
	harness.Drive(script)
	p := policy{gorbac.New()}
	for name, action := range map[string]string{"guest": "read", "author": "write", "owner": "delete"} {
		role := gorbac.NewStdRole(name)
		harness.Check(role.Assign(gorbac.NewStdPermission(action)))
		harness.Check(p.roles.Add(role))
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /roles/{role}/{action}", p.check)
	routes.HandleFunc("GET /roles", p.list)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("GET", "/roles/author/write", "")
		if turn%8 == 0 {
			harness.Send("GET", "/roles", "")
		}
	},
	Trigger: func() { harness.Send("GET", "/roles?may=delete", "") },
	Symptom: harness.Hang,
}
