// A CI runner that takes steps from a coordinator and runs them in a shell.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"expvar"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"time"

	"golang.org/x/sync/errgroup"

	"example.net/services/harness"
)

var passed = expvar.NewInt("steps")

type Step struct {
	ID     int
	Script string
}

func (s Step) Execute(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, "sh", "-c", s.Script)
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.WaitDelay = 5 * time.Second
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("step %d: %w", s.ID, err)
	}
	passed.Add(1)
	return os.WriteFile(fmt.Sprintf("step-%d.log", s.ID%100), output.Bytes(), 0o644)
}

func dispatch(ctx context.Context, coordinator net.Conn) {
	var slots errgroup.Group
	slots.SetLimit(4)
	defer slots.Wait()
	for steps := json.NewDecoder(coordinator); ; {
		var step Step
		if err := steps.Decode(&step); err != nil {
			log.Println("error:", err)
			return
		}
		slots.Go(func() error {
			if err := step.Execute(ctx); err != nil {
				log.Println("error:", err)
			}
			return nil
		})
	}
}

func main() {
	harness.Drive(script)
	go dispatch(context.Background(), harness.Must(net.Dial("tcp", harness.PeerAddress())))
	harness.Serve(http.NewServeMux())
}

var script = harness.Script{Peer: func(conn net.Conn) {
	for id := 0; ; id++ {
		if json.NewEncoder(conn).Encode(Step{id, fmt.Sprintf("seq 1000 | sort -r | cksum; sleep %d", 2+id*5%13)}) != nil {
			return
		}
	}
}}
