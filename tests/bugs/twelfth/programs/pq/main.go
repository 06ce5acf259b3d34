// A service that lets clients wait for a build to end, by way of PostgreSQL's notifications.
package main

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"example.net/services/harness"
	"example.net/services/twelfth/postgres"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/lib/pq"
)

type bus struct {
	listener *pq.Listener
	mu       sync.Mutex
	waiting  map[string]chan struct{}
}

func (b *bus) subscribe(topic string) <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	harness.Check(b.listener.Listen(topic))
	b.waiting[topic] = make(chan struct{}, 1)
	return b.waiting[topic]
}

func (b *bus) unsubscribe(topic string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.waiting, topic)
	harness.Check(b.listener.Unlisten(topic))
}

func (b *bus) wake(topic string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	select {
	case b.waiting[topic] <- struct{}{}:
	default:
	}
}

func (b *bus) dispatch() {
	for notification := range b.listener.Notify {
		if notification != nil {
			b.wake(notification.Channel)
		}
	}
}

func (b *bus) await(_ http.ResponseWriter, r *http.Request) {
	defer b.unsubscribe(r.PathValue("build"))
	select {
	case <-b.subscribe(r.PathValue("build")):
	case <-r.Context().Done():
	}
}

func main() {
	harness.Drive(script)
	b := &bus{listener: pq.NewListener(postgres.URL(), time.Second, time.Minute, nil), waiting: map[string]chan struct{}{}}
	go b.dispatch()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /ends/{build}", b.await)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) { harness.Send("GET", fmt.Sprint("/ends/build", turn), "") },
	Peer: func(conn net.Conn) {
		postgres.Play(conn, func(client *pgproto3.Backend, query string) {
			verb, topic, _ := strings.Cut(query, " ")
			notification := &pgproto3.NotificationResponse{Channel: strings.Trim(topic, `"`)}
			if verb == "LISTEN" {
				client.Send(notification)
			} else if harness.Triggered() {
				for range 200 {
					client.Send(notification)
				}
			}
		})
	},
	Symptom: harness.Hang,
}
