// A chat service whose rooms share one Redis subscription connection.
package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.net/services/harness"
	"github.com/mediocregopher/radix/v3"
)

type chat struct {
	redis radix.PubSubConn
	rooms sync.Map // From a name to the channel that closes the room.
}

func (c *chat) open(_ http.ResponseWriter, r *http.Request) {
	name, messages, closed := r.PathValue("room"), make(chan radix.PubSubMessage), make(chan struct{})
	harness.Check(c.redis.Subscribe(messages, name))
	c.rooms.Store(name, closed)
	go c.host(name, messages, closed)
}

func (c *chat) host(name string, messages chan radix.PubSubMessage, closed <-chan struct{}) {
	defer c.redis.Unsubscribe(messages, name)
	for {
		select {
		case message := <-messages:
			relay(message.Message)
		case <-closed:
			return
		}
	}
}

func relay([]byte) { time.Sleep(20 * time.Millisecond) }

func (c *chat) shut(_ http.ResponseWriter, r *http.Request) {
	if closed, found := c.rooms.LoadAndDelete(r.PathValue("room")); found {
		close(closed.(chan struct{}))
	}
}

func main() {
	harness.Drive(script)
	c := &chat{redis: radix.PubSub(harness.Must(radix.Dial("tcp", harness.PeerAddress())))}
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /rooms/{room}", c.open)
	routes.HandleFunc("DELETE /rooms/{room}", c.shut)
	harness.Serve(routes)
}

var published = make(chan string, 100)

var script = harness.Script{
	Usual: func(turn int) {
		if turn == 0 {
			harness.Send("PUT", "/rooms/lobby", "")
		}
		harness.Send("PUT", "/rooms/"+strconv.Itoa(turn), "")
		harness.Send("DELETE", "/rooms/"+strconv.Itoa(turn-4), "")
		if !harness.Triggered() {
			published <- "lobby"
		}
	},
	Peer: redis,
	Trigger: func() {
		for range 50 {
			published <- "lobby"
		}
		time.Sleep(200 * time.Millisecond)
		harness.Send("DELETE", "/rooms/lobby", "")
	},
	Symptom: harness.Hang,
}

func redis(conn net.Conn) {
	go func() {
		for room := range published {
			io.WriteString(conn, "*3\r\n"+bulk("message")+bulk(room)+bulk("hello"))
		}
	}()
	for commands := bufio.NewReader(conn); ; {
		var count, length, verb, room string
		if _, err := fmt.Fscan(commands, &count, &length, &verb); err != nil {
			return
		}
		if verb == "PING" {
			io.WriteString(conn, "*2\r\n"+bulk("pong")+bulk(""))
			continue
		}
		fmt.Fscan(commands, &length, &room)
		io.WriteString(conn, "*3\r\n"+bulk(strings.ToLower(verb))+bulk(room)+":1\r\n")
	}
}

func bulk(text string) string { return fmt.Sprintf("$%d\r\n%s\r\n", len(text), text) }
