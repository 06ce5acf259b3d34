package main

type parcel struct{}

func waitInPlugin() { <-make(chan parcel) }

func init() { go waitInPlugin() }

func main() {}
