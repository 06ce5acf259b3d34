// A service that takes in scanned tickets, and shows a spinner on its console while it waits for more.
package main

import (
	"net/http"
	"os"

	"example.net/services/harness"
	"github.com/pterm/pterm"
)

func admit(_ http.ResponseWriter, r *http.Request) {
	pterm.Success.Println("admitted", r.PathValue("ticket"))
}

func usePlainOutput(http.ResponseWriter, *http.Request) { pterm.DisableStyling() }

func main() {
	harness.Drive(script)
	pterm.SetDefaultOutput(harness.Must(os.Create("console.log")))
	waiting := harness.Must(pterm.DefaultSpinner.Start("waiting for tickets"))
	defer waiting.Stop()
	routes := http.NewServeMux()
	routes.HandleFunc("POST /tickets/{ticket}", admit)
	routes.HandleFunc("PUT /console/plain", usePlainOutput)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/tickets/row4", "") },
	Trigger: func() { harness.Send("PUT", "/console/plain", "") },
	Symptom: harness.Spin,
}
