// A service that relays meter readings to Kafka, and counts how each one fared.
package main

import (
	"bufio"
	"expvar"
	"fmt"
	"log"
	"net"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"github.com/Shopify/sarama"
)

const topic = "readings"

type relay struct {
	producer sarama.AsyncProducer
	outbox   chan string
	counts   expvar.Map
}

func (r *relay) run() {
	for {
		select {
		case reading := <-r.outbox:
			r.producer.Input() <- &sarama.ProducerMessage{Topic: topic, Value: sarama.StringEncoder(reading)}
		case <-r.producer.Successes():
			r.counts.Add("stored", 1)
		case <-r.producer.Errors():
			r.counts.Add("lost", 1)
		}
	}
}

func (r *relay) accept(_ http.ResponseWriter, request *http.Request) {
	for lines := bufio.NewScanner(request.Body); lines.Scan(); {
		r.outbox <- lines.Text()
	}
}

func findBroker() (address string) {
	conn := harness.Must(net.Dial("tcp", harness.PeerAddress()))
	defer conn.Close()
	harness.Must(fmt.Fscan(conn, &address))
	return address
}

func main() {
	harness.Drive(script)
	config := sarama.NewConfig()
	config.Producer.Return.Successes = true
	r := &relay{producer: harness.Must(sarama.NewAsyncProducer([]string{findBroker()}, config)), outbox: make(chan string, 8)}
	go r.run()
	routes := http.NewServeMux()
	routes.HandleFunc("POST /readings", r.accept)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("POST", "/readings", "north 17\nsouth 21\n") },
	Trigger: func() { harness.Send("POST", "/readings", strings.Repeat("east 19\n", 50_000)) },
	Peer:    startBroker,
	Symptom: harness.Hang,
}

func startBroker(conn net.Conn) {
	defer conn.Close()
	t := reporter{log.Default()}
	broker := sarama.NewMockBrokerAddr(t, 1, "127.0.0.1:0")
	broker.SetLatency(30 * time.Millisecond)
	broker.SetHandlerByMap(map[string]sarama.MockResponse{
		"MetadataRequest": sarama.NewMockMetadataResponse(t).SetBroker(broker.Addr(), 1).SetLeader(topic, 0, 1),
		"ProduceRequest":  sarama.NewMockProduceResponse(t).SetVersion(3),
	})
	fmt.Fprintln(conn, broker.Addr())
}

type reporter struct{ *log.Logger }

func (r reporter) Error(values ...any)                 { r.Print(values...) }
func (r reporter) Errorf(format string, values ...any) { r.Printf(format, values...) }
