// A worker that takes videos to transcode from a queue. At shutdown it finishes the one in hand.
package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	nsq "github.com/segmentio/nsq-go"
)

const maxInFlight = 4

type transcoder struct {
	consumer *nsq.Consumer
	stopping atomic.Bool
	stopped  chan struct{}
	finished atomic.Int64
}

func (t *transcoder) work() {
	defer close(t.stopped)
	for message := range t.consumer.Messages() {
		time.Sleep(harness.Must(time.ParseDuration(string(message.Body)))) // Transcoding.
		message.Finish()
		t.finished.Add(1)
		if t.stopping.Load() {
			return
		}
	}
}

func (t *transcoder) stop() {
	t.stopping.Store(true)
	<-t.stopped
	t.consumer.Stop()
}

func main() {
	harness.Drive(script)
	t := &transcoder{stopped: make(chan struct{}), consumer: harness.Must(nsq.StartConsumer(nsq.ConsumerConfig{
		Address: harness.PeerAddress(), Topic: "videos", Channel: "transcoder", MaxInFlight: maxInFlight,
	}))}
	go t.work()
	defer t.stop()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /progress", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, t.finished.Load()) })
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("GET", "/progress", "") },
	Trigger: func() {
		longVideo.Store(true)
		time.Sleep(2 * time.Second)
		harness.Terminate()
	},
	Peer:    playQueue,
	Symptom: harness.Hang,
}

var longVideo atomic.Bool

// playQueue always has videos waiting. A message that is not finished in time no longer counts as in flight.
func playQueue(conn net.Conn) {
	const messageTimeout = time.Second
	var mu sync.Mutex
	inFlight, closed := map[nsq.MessageID]time.Time{}, false
	in, out := bufio.NewReader(conn), bufio.NewWriter(conn)
	send := func(frame nsq.Frame) {
		frame.Write(out)
		out.Flush()
	}
	io.ReadFull(in, make([]byte, len("  V2")))
	go func() {
		for id := nsq.MessageID(1); ; id++ {
			time.Sleep(40 * time.Millisecond)
			mu.Lock()
			for old, sent := range inFlight {
				if time.Since(sent) > messageTimeout {
					delete(inFlight, old)
				}
			}
			if len(inFlight) < maxInFlight && !closed {
				length := "100ms"
				if longVideo.Swap(false) {
					length = "3s"
				}
				inFlight[id] = time.Now()
				send(nsq.Message{ID: id, Body: []byte(length), Timestamp: time.Now()})
			}
			mu.Unlock()
		}
	}()
	for {
		command, err := nsq.ReadCommand(in)
		if err != nil {
			return
		}
		mu.Lock()
		switch command := command.(type) {
		case nsq.Fin:
			delete(inFlight, command.MessageID)
		case nsq.Cls:
			closed = true
			send(nsq.CloseWait)
		}
		mu.Unlock()
	}
}
