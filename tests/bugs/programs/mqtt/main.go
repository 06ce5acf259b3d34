// A device agent that takes commands from an MQTT broker and reports each result.
package main

import (
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	mqtt "github.com/eclipse/paho.mqtt.golang"
	"github.com/eclipse/paho.mqtt.golang/packets"
)

var applied atomic.Int64

func onCommand(client mqtt.Client, command mqtt.Message) {
	defer harness.Job()()
	applied.Add(1)
	client.Publish("results", 1, false, command.Payload()).Wait()
}

func main() {
	harness.Drive(script)
	options := mqtt.NewClientOptions().AddBroker("tcp://" + harness.PeerAddress()).SetDefaultPublishHandler(onCommand)
	connected := mqtt.NewClient(options).Connect()
	connected.Wait()
	harness.Check(connected.Error())
	routes := http.NewServeMux()
	routes.HandleFunc("GET /applied", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, applied.Load()) })
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("GET", "/applied", "") },
	Peer:    broker,
	Symptom: harness.Hang,
}

// broker sends a command after each result, and once triggered a batch of commands.
func broker(conn net.Conn) {
	defer conn.Close()
	for {
		packet, err := packets.ReadPacket(conn)
		if err != nil {
			return
		}
		switch packet := packet.(type) {
		case *packets.ConnectPacket:
			packets.NewControlPacket(packets.Connack).Write(conn)
		case *packets.PublishPacket:
			ack := packets.NewControlPacket(packets.Puback).(*packets.PubackPacket)
			ack.MessageID = packet.MessageID
			ack.Write(conn)
		case *packets.PingreqPacket:
			packets.NewControlPacket(packets.Pingresp).Write(conn)
			continue
		}
		time.Sleep(300 * time.Millisecond)
		command := packets.NewControlPacket(packets.Publish).(*packets.PublishPacket)
		command.TopicName, command.Payload = "commands", []byte("toggle")
		command.Write(conn)
		for extra := 0; extra < 10 && harness.Triggered(); extra++ {
			command.Write(conn)
		}
	}
}
