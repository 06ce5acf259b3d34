// Has no pprof, and leaks a goroutine for every lookup that it gives up on.
package main

import (
	"fmt"
	"time"
)

func lookUp(answer chan<- int) {
	time.Sleep(5 * time.Millisecond)
	answer <- 1
}

func main() {
	fmt.Println("started")
	for range time.Tick(10 * time.Millisecond) {
		answer := make(chan int)
		go lookUp(answer)
		select {
		case <-answer:
		case <-time.After(time.Millisecond):
		}
	}
}
