// A service that pushes its catalogue's sections to a search server over a few pooled connections.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	pool "github.com/jolestar/go-commons-pool/v2"
)

var pushed atomic.Int64

func connect(context.Context) (any, error) {
	conn, err := net.DialTimeout("tcp", harness.PeerAddress(), time.Second)
	if err != nil {
		return nil, err
	}
	conn.SetDeadline(time.Now().Add(2 * time.Second))
	var greeting string
	if _, err := fmt.Fscanln(conn, &greeting); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func disconnect(_ context.Context, pooled *pool.PooledObject) error {
	return pooled.Object.(net.Conn).Close()
}

func pushSection(ctx context.Context, conns *pool.ObjectPool, section int) error {
	conn, err := conns.BorrowObject(ctx)
	if err != nil {
		return err
	}
	defer conns.ReturnObject(ctx, conn)
	pushed.Add(1)
	_, err = fmt.Fprintln(conn.(net.Conn), "section", section)
	return err
}

func pushCatalogue(ctx context.Context) {
	defer harness.Job()()
	config := pool.NewDefaultPoolConfig()
	config.MaxTotal = 2
	conns := pool.NewObjectPool(ctx, pool.NewPooledObjectFactory(connect, disconnect, nil, nil, nil), config)
	defer conns.Close(ctx)
	var sections sync.WaitGroup
	for section := range 6 {
		sections.Add(1)
		go func() {
			defer sections.Done()
			if err := pushSection(ctx, conns, section); err != nil {
				log.Println(err)
			}
		}()
	}
	sections.Wait()
}

func main() {
	harness.Drive(script)
	go func() {
		for range time.Tick(800 * time.Millisecond) {
			pushCatalogue(context.Background())
		}
	}()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /status", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, pushed.Load()) })
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("GET", "/status", "") },
	Peer:    searchServer,
	Symptom: harness.Hang,
}

func searchServer(conn net.Conn) {
	defer conn.Close()
	time.Sleep(100 * time.Millisecond)
	if !harness.Triggered() {
		fmt.Fprintln(conn, "ready")
		io.Copy(io.Discard, conn)
	}
}
