// Spins in a loop that makes many calls, and so yields at a call without needing a signal.
package main

import (
	"fmt"
	"strconv"
	"time"
)

//go:noinline
func formatForEver() {
	for number, text := int64(0), make([]byte, 0, 32); ; number++ {
		text = strconv.AppendInt(text[:0], number, 10)
	}
}

func main() {
	go func() { formatForEver() }()
	time.Sleep(100 * time.Millisecond)
	fmt.Println("ready")
	time.Sleep(time.Hour)
}
