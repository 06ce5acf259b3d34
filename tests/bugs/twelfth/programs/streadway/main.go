// A service that publishes orders to an AMQP broker, and sends an order again until the broker confirms it.
package main

import (
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/streadway/amqp"
)

const resendAfter = 700 * time.Millisecond

type orders struct {
	channel  *amqp.Channel
	confirms chan amqp.Confirmation
}

func (o orders) place(_ http.ResponseWriter, r *http.Request) {
	order := amqp.Publishing{Body: harness.Must(io.ReadAll(r.Body))}
	for {
		harness.Check(o.channel.Publish("", "orders", false, false, order))
		select {
		case <-o.confirms:
			return
		case <-time.After(resendAfter):
		}
	}
}

func main() {
	harness.Drive(script)
	broker := harness.Must(amqp.Dial("amqp://" + harness.PeerAddress()))
	o := orders{harness.Must(broker.Channel()), make(chan amqp.Confirmation, 1)}
	harness.Check(o.channel.Confirm(false))
	o.channel.NotifyPublish(o.confirms)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /orders", o.place)
	harness.Serve(routes)
}

type frameHeader struct {
	Kind    uint8
	Channel uint16
	Length  uint32
}

// The broker's side of the handshakes, by the class and method that each answers.
var replies = map[string]string{
	"\x00\x0a\x00\x0b": "\x00\x0a\x00\x1e\x00\x10\x00\x02\x00\x00\x00\x00", // Tune.
	"\x00\x0a\x00\x28": "\x00\x0a\x00\x29\x00",                             // The connection is open.
	"\x00\x14\x00\x0a": "\x00\x14\x00\x0b\x00\x00\x00\x00",                 // The channel is open.
	"\x00\x55\x00\x0a": "\x00\x55\x00\x0b",                                 // Confirmations are on.
}

// playBroker confirms every message. It pauses once, at the trigger.
func playBroker(conn net.Conn) {
	defer conn.Close()
	const method, body, end = 1, 3, "\xce"
	const start = "\x00\x0a\x00\x0a\x00\x09\x00\x00\x00\x00\x00\x00\x00\x05PLAIN\x00\x00\x00\x05en_US"
	const ack = "\x00\x3c\x00\x50"
	send := func(channel uint16, payload string) {
		binary.Write(conn, binary.BigEndian, frameHeader{method, channel, uint32(len(payload))})
		io.WriteString(conn, payload+end)
	}
	io.CopyN(io.Discard, conn, 8)
	send(0, start)
	paused := false
	for tag := uint64(1); ; {
		var header frameHeader
		if binary.Read(conn, binary.BigEndian, &header) != nil {
			return
		}
		payload := make([]byte, header.Length+1)
		io.ReadFull(conn, payload)
		switch {
		case header.Kind == method && replies[string(payload[:4])] != "":
			send(header.Channel, replies[string(payload[:4])])
		case header.Kind == body:
			if harness.Triggered() && !paused {
				time.Sleep(4 * resendAfter)
				paused = true
			}
			send(header.Channel, string(binary.BigEndian.AppendUint64([]byte(ack), tag))+"\x00")
			tag++
		}
	}
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/orders", "two crates of pears") },
	Peer:    playBroker,
	Symptom: harness.Hang,
}
