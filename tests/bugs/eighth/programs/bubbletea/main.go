// A service that rolls a release out to several hosts at once, and draws the progress of each rollout in its transcript.
package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"example.net/services/harness"
	tea "github.com/charmbracelet/bubbletea"
)

type outcome struct{ failed bool }

// A board ends when every host is done, or one has failed.
type board struct{ left int }

func (b board) Init() tea.Cmd { return nil }
func (b board) View() string  { return fmt.Sprintf("%d hosts to go\n", b.left) }

func (b board) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	if o, ok := message.(outcome); ok {
		if b.left--; b.left == 0 || o.failed {
			return b, tea.Quit
		}
	}
	return b, nil
}

func upgrade(screen *tea.Program, host string) {
	for _, step := range []string{"drained", "copied", "restarted"} {
		time.Sleep(200 * time.Millisecond)
		if strings.HasPrefix(host, "retired") {
			screen.Send(outcome{failed: true})
			return
		}
		screen.Println(host, step)
	}
	screen.Send(outcome{})
}

func rollOut(w http.ResponseWriter, r *http.Request) {
	hosts := strings.Fields(string(harness.Must(io.ReadAll(r.Body))))
	screen := tea.NewProgram(board{len(hosts)},
		tea.WithInput(nil), tea.WithOutput(w), tea.WithoutSignalHandler(), tea.WithFPS(10))
	var upgrades sync.WaitGroup
	for _, host := range hosts {
		upgrades.Add(1)
		go func() {
			defer upgrades.Done()
			upgrade(screen, host)
		}()
	}
	harness.Must(screen.Run())
	upgrades.Wait()
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /rollouts", rollOut)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/rollouts", "web1 web2 web3") },
	Trigger: func() { harness.Send("POST", "/rollouts", "web1 retired7 web2 web3") },
	Symptom: harness.Hang,
}
