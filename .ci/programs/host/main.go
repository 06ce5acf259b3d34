// Loads the plugin whose path it is given on standard input.
package main

import (
	"fmt"
	"plugin"
	"time"
)

func main() {
	fmt.Println("ready")
	var path string
	fmt.Scanln(&path)
	if _, err := plugin.Open(path); err != nil {
		panic(err)
	}
	time.Sleep(time.Hour)
}
