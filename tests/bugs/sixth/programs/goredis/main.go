// A chat server that subscribes to a Redis channel for each room that a user joins.
package main

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"github.com/go-redis/redis"
)

type chat struct{ rooms *redis.PubSub }

func (c chat) join(w http.ResponseWriter, r *http.Request) {
	if err := c.rooms.Subscribe(r.PathValue("room")); err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
}

func (c chat) deliver() {
	for {
		harness.Must(c.rooms.ReceiveMessage())
		time.Sleep(100 * time.Millisecond) // Pushing the message to the room's members.
	}
}

func main() {
	harness.Drive(script)
	c := chat{redis.NewClient(&redis.Options{Addr: harness.PeerAddress()}).Subscribe("lobby")}
	go c.deliver()
	routes := http.NewServeMux()
	routes.HandleFunc("POST /rooms/{room}/members", c.join)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(turn int) { harness.Send("POST", fmt.Sprintf("/rooms/room%d/members", turn%5), "") },
	Peer:    playRedis,
	Symptom: harness.Hang,
}

var restarted atomic.Bool

func playRedis(conn net.Conn) {
	defer conn.Close()
	const message = "*3\r\n$7\r\nmessage\r\n$5\r\nlobby\r\n$2\r\nhi\r\n"
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		if lines.Text() != "subscribe" {
			continue
		}
		fmt.Fprint(conn, message)
		if harness.Triggered() && !restarted.Swap(true) {
			// The backlog keeps the reader busy, so that a writer is the first to find the connection broken.
			for range 20 {
				fmt.Fprint(conn, message)
			}
			time.Sleep(200 * time.Millisecond)
			conn.(*net.TCPConn).SetLinger(0)
			return
		}
	}
}
