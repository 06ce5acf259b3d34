// A service that has a script add up each uploaded ledger, and returns the total and the script's warnings.
package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"

	"example.net/services/harness"
)

const addUp = `total=0
while read -r amount; do
	case $amount in
	*[!0-9]*) echo "warning: skipping '$amount', which is not a whole number of pence" >&2 ;;
	*) total=$((total + amount)) ;;
	esac
done <"$1"
sleep 0.1
echo "$total"`

func total(ledger string) (sum, warnings []byte) {
	command := exec.Command("sh", "-c", addUp, "add-up", ledger)
	stdout, stderr := harness.Must(command.StdoutPipe()), harness.Must(command.StderrPipe())
	harness.Check(command.Start())
	sum = harness.Must(io.ReadAll(stdout))
	warnings = harness.Must(io.ReadAll(stderr))
	harness.Check(command.Wait())
	return sum, warnings
}

func upload(w http.ResponseWriter, r *http.Request) {
	ledger := harness.Must(os.CreateTemp(".", "ledger"))
	defer os.Remove(ledger.Name())
	harness.Must(io.Copy(ledger, r.Body))
	harness.Check(ledger.Close())
	sum, warnings := total(ledger.Name())
	fmt.Fprintf(w, "%s%s", sum, warnings)
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /ledgers", upload)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("POST", "/ledgers", strings.Repeat("1250\n", 200)+"12.50\n") },
	Trigger: func() {
		for range 2 { // The user tries again.
			harness.Send("POST", "/ledgers", strings.Repeat("12.50\n", 3000))
		}
	},
	Symptom: harness.Hang,
}
