package main

/*
#include <unistd.h>
extern void waitInGo(void);
static inline void callBack(void) { waitInGo(); }
*/
import "C"

//export waitInGo
func waitInGo() { <-never }

func init() {
	go func() {
		for {
			C.pause()
		}
	}()
	go func() { C.callBack() }()
}
