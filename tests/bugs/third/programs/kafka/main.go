// An order desk that publishes to Kafka, and replaces its writer when its settings are reloaded.
package main

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/apiversions"
	"github.com/segmentio/kafka-go/protocol/metadata"
	"github.com/segmentio/kafka-go/protocol/produce"
)

const topic = "orders"

var orders atomic.Pointer[kafka.Writer]

func newWriter() *kafka.Writer {
	return &kafka.Writer{
		Addr:         kafka.TCP(harness.PeerAddress()),
		Topic:        topic,
		BatchTimeout: 10 * time.Millisecond,
		RequiredAcks: kafka.RequireOne,
		Transport:    &kafka.Transport{},
	}
}

func place(w http.ResponseWriter, _ *http.Request) {
	if err := orders.Load().WriteMessages(context.Background(), kafka.Message{Value: []byte("order")}); err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
}

func reload(http.ResponseWriter, *http.Request) {
	old := orders.Swap(newWriter())
	old.Close()
	old.Transport.(*kafka.Transport).CloseIdleConnections()
}

func main() {
	harness.Drive(script)
	orders.Store(newWriter())
	routes := http.NewServeMux()
	routes.HandleFunc("POST /orders", place)
	routes.HandleFunc("POST /reload", reload)
	harness.Serve(routes)
}

var slowMetadata atomic.Bool

var script = harness.Script{
	Usual: func(turn int) {
		if turn == 2 {
			harness.Send("POST", "/reload", "")
		}
		harness.Send("POST", "/orders", "")
	},
	Peer: broker,
	Trigger: func() {
		slowMetadata.Store(true)
		defer slowMetadata.Store(false)
		for _, path := range []string{"/reload", "/orders", "/reload"} {
			harness.Send("POST", path, "")
		}
	},
	Symptom: harness.Hang,
}

func broker(conn net.Conn) {
	defer conn.Close()
	self := conn.LocalAddr().(*net.TCPAddr)
	for {
		version, id, _, request, err := protocol.ReadRequest(conn)
		if err != nil {
			return
		}
		var response protocol.Message
		switch request.(type) {
		case *apiversions.Request:
			response = &apiversions.Response{ApiKeys: []apiversions.ApiKeyResponse{
				{ApiKey: int16(protocol.Metadata), MaxVersion: 1},
				{ApiKey: int16(protocol.Produce), MaxVersion: 3},
			}}
		case *metadata.Request:
			if slowMetadata.Load() {
				time.Sleep(2 * time.Second)
			}
			response = &metadata.Response{
				Brokers: []metadata.ResponseBroker{{Host: self.IP.String(), Port: int32(self.Port)}},
				Topics:  []metadata.ResponseTopic{{Name: topic, Partitions: []metadata.ResponsePartition{{}}}},
			}
		default:
			response = &produce.Response{
				Topics: []produce.ResponseTopic{{Topic: topic, Partitions: []produce.ResponsePartition{{}}}},
			}
		}
		protocol.WriteResponse(conn, version, id, response)
	}
}
