// Hang is a shop whose price requests never finish: they wait for a mutex that
// the refresher holds while it reads from a supplier that never answers.
package main

import (
	"bufio"
	"fmt"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"example.com/shop/internal/demo"
)

// Catalog holds the supplier's latest price list.
type Catalog struct {
	mu     sync.Mutex
	prices string
}

func (c *Catalog) keepFresh(supplier net.Conn) {
	for {
		if err := c.refresh(supplier); err != nil {
			log.Print("refresh: ", err)
		}
		time.Sleep(time.Minute)
	}
}

// refresh has the bug: it reads with the lock held, and with no deadline.
func (c *Catalog) refresh(supplier net.Conn) error {
	c.mu.Lock()
	defer c.mu.Unlock()

	if _, err := fmt.Fprintln(supplier, "PRICES"); err != nil {
		return err
	}
	prices, err := bufio.NewReader(supplier).ReadString('\n')
	if err != nil {
		return err
	}
	c.prices = prices
	return nil
}

func (c *Catalog) priceList() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.prices
}

func (c *Catalog) handlePrices(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprint(w, c.priceList())
}

func main() {
	supplier, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	conn, err := net.Dial("tcp", supplier.Addr().String())
	check(err)
	catalog := &Catalog{}
	go catalog.keepFresh(conn)

	// The supplier takes the question and never answers. Once the question has
	// arrived, the refresher is sure to hold the lock.
	peer, err := supplier.Accept()
	check(err)
	defer peer.Close()
	_, err = bufio.NewReader(peer).ReadString('\n')
	check(err)

	http.HandleFunc("/prices", catalog.handlePrices)
	http.HandleFunc("/health", func(http.ResponseWriter, *http.Request) {})
	server := demo.Serve()
	server.Burst("/prices", 24)
	server.Browse("/health", 2, 200*time.Millisecond)
	server.Wait()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
