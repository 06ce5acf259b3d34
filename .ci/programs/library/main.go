// A library for a program that is not written in Go.
package main

import "C"

import (
	"fmt"
	"time"
)

//export waitInLibrary
func waitInLibrary() {
	go fmt.Println("ready")
	time.Sleep(time.Hour)
}

func main() {}
