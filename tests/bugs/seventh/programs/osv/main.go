// A service that lists the dependencies in an uploaded Maven project file.
package main

import (
	"fmt"
	"io"
	"net/http"
	"os"

	"example.net/services/harness"
	"github.com/google/osv-scanner/pkg/lockfile"
)

func listDependencies(w http.ResponseWriter, r *http.Request) {
	file := harness.Must(os.CreateTemp(".", "pom"))
	defer os.Remove(file.Name())
	harness.Must(io.Copy(file, r.Body))
	harness.Check(file.Close())
	dependencies, err := lockfile.ParseMavenLock(file.Name())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	for _, dependency := range dependencies {
		fmt.Fprintln(w, dependency.Name, dependency.Version)
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /projects", listDependencies)
	harness.Serve(routes)
}

func project(properties string) string {
	return "<project><properties>" + properties + `</properties><dependencies><dependency>
		<groupId>net.example</groupId><artifactId>core</artifactId><version>${core}</version>
	</dependency></dependencies></project>`
}

var script = harness.Script{
	Usual: func(turn int) {
		go harness.Send("POST", "/projects", project("<core>2.0</core>"))
		harness.Send("POST", "/projects", project(fmt.Sprintf("<core>1.%d</core>", turn)))
	},
	// A template whose placeholders have not been filled in.
	Trigger: func() { harness.Send("POST", "/projects", project("<${name}.version>1.0</${name}.version>")) },
	Symptom: harness.Spin,
}
