// A service that lists the recipes in an upload of YAML documents, and passes over any other document.
package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"example.net/services/harness"
	"gopkg.in/yaml.v3"
)

func listRecipes(w http.ResponseWriter, r *http.Request) {
	time.Sleep(50 * time.Millisecond) // Checking the quota.
	documents := yaml.NewDecoder(r.Body)
	for {
		var recipe struct{ Dish string }
		err := documents.Decode(&recipe)
		if errors.Is(err, io.EOF) {
			return
		}
		if err == nil && recipe.Dish != "" {
			fmt.Fprintln(w, recipe.Dish)
		}
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /recipes", listRecipes)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { go harness.Send("POST", "/recipes", "dish: soup\n---\n[salt, leeks]\n---\ndish: 'flan'\n") },
	Trigger: func() { harness.Send("POST", "/recipes", "dish: 'shepherd's pie'\n") },
	Symptom: harness.Spin,
}
