// Package unanswered has a subtest that waits for a reply from a worker that has gone.
package unanswered

import (
	"strconv"
	"testing"
)

func parse(text string) int {
	reply := make(chan int)
	go func() {
		if number, err := strconv.Atoi(text); err == nil {
			reply <- number
		}
	}()
	return <-reply
}

func TestParse(t *testing.T) {
	for _, text := range []string{"1", "one"} {
		t.Run(text, func(t *testing.T) { parse(text) })
	}
}
