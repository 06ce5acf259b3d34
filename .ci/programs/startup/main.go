// Hangs in init, before anything could listen.
package main

import (
	"fmt"
	"sync"
	"time"
)

var registry sync.Mutex

func register(names ...string) {
	registry.Lock()
	defer registry.Unlock()
	if len(names) > 1 {
		register(names[1:]...)
	}
}

func init() {
	// With a timer pending, the runtime does not end the program as deadlocked.
	go time.Sleep(time.Hour)
	fmt.Println("started")
	register("orders", "prices")
}

func main() {}
