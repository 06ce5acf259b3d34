// A checkout that publishes each order to a broker, and sends it again if no confirmation comes in time.
package main

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"example.net/services/harness"
	amqp "github.com/rabbitmq/amqp091-go"
)

const resendAfter = 700 * time.Millisecond

type checkout struct{ broker *amqp.Connection }

func (c checkout) order(_ http.ResponseWriter, r *http.Request) {
	message := amqp.Publishing{Body: harness.Must(io.ReadAll(r.Body))}
	channel := harness.Must(c.broker.Channel())
	defer channel.Close()
	harness.Check(channel.Confirm(false))
	confirmations := channel.NotifyPublish(make(chan amqp.Confirmation, 1))
	for {
		harness.Check(channel.PublishWithContext(context.Background(), "", "orders", false, false, message))
		select {
		case <-confirmations:
			return
		case <-time.After(resendAfter):
		}
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /orders", checkout{harness.Must(amqp.Dial("amqp://" + harness.PeerAddress()))}.order)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) {
		go harness.Send("POST", "/orders", "two teas")
		harness.Send("POST", "/orders", "one jam")
	},
	Peer:    playBroker,
	Symptom: harness.Hang,
}

// playBroker speaks just enough AMQP. Once triggered, it stalls for a while, as a broker short of memory does.
func playBroker(conn net.Conn) {
	send := func(channel uint16, method string) {
		frame := binary.BigEndian.AppendUint16([]byte{1}, channel)
		frame = binary.BigEndian.AppendUint32(frame, uint32(len(method)))
		conn.Write(append(frame, method+"\xce"...))
	}
	answers := map[string]string{
		"\x00\x0a\x00\x0b": "\x00\x0a\x00\x1e\x07\xff\x00\x02\x00\x00\x00\x00", // connection.tune
		"\x00\x0a\x00\x28": "\x00\x0a\x00\x29\x00",                             // connection.open-ok
		"\x00\x14\x00\x0a": "\x00\x14\x00\x0b\x00\x00\x00\x00",                 // channel.open-ok
		"\x00\x14\x00\x28": "\x00\x14\x00\x29",                                 // channel.close-ok
		"\x00\x55\x00\x0a": "\x00\x55\x00\x0b",                                 // confirm.select-ok
	}
	const methodFrame, bodyFrame = 1, 3
	io.ReadFull(conn, make([]byte, 8))
	send(0, "\x00\x0a\x00\x0a\x00\x09\x00\x00\x00\x00\x00\x00\x00\x05PLAIN\x00\x00\x00\x05en_US") // connection.start
	published := map[uint16]uint64{}
	var stall sync.Once
	for {
		var head struct {
			Kind    uint8
			Channel uint16
			Size    uint32
		}
		if binary.Read(conn, binary.BigEndian, &head) != nil {
			return
		}
		payload := make([]byte, head.Size+1)
		io.ReadFull(conn, payload)
		switch head.Kind {
		case methodFrame:
			if answer, found := answers[string(payload[:4])]; found {
				delete(published, head.Channel)
				send(head.Channel, answer)
			}
		case bodyFrame:
			time.Sleep(30 * time.Millisecond)
			if harness.Triggered() {
				stall.Do(func() { time.Sleep(4 * resendAfter) })
			}
			published[head.Channel]++
			ack := binary.BigEndian.AppendUint64([]byte("\x00\x3c\x00\x50"), published[head.Channel])
			send(head.Channel, string(ack)+"\x00")
		}
	}
}
