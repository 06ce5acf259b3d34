// A job worker that totals invoices from Redis lists.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"expvar"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

var processed = expvar.NewInt("jobs")

type Consumer struct {
	Redis *redis.Client
	Queue string
}

func (c Consumer) Consume(ctx context.Context) error {
	for {
		job, err := c.Redis.BLPop(ctx, 0, c.Queue).Result()
		if err != nil {
			return err
		}
		var lines []int
		if err := json.Unmarshal([]byte(job[1]), &lines); err != nil {
			return err
		}
		total := 0
		for _, cents := range lines {
			total += cents
		}
		if err := c.Redis.RPush(ctx, "totals", total).Err(); err != nil {
			return err
		}
		processed.Add(1)
	}
}

func main() {
	harness.Drive(script)
	rdb := redis.NewClient(&redis.Options{Addr: harness.PeerAddress(), PoolSize: 16, Protocol: 2})
	g, ctx := errgroup.WithContext(context.Background())
	for queue, consumers := range map[string]int{"invoices": 8, "refunds": 4} {
		for range consumers {
			g.Go(func() error { return Consumer{rdb, queue}.Consume(ctx) })
		}
	}
	go func() { harness.Check(g.Wait()) }()
	harness.Serve(http.NewServeMux())
}

// The peer speaks just enough of Redis's protocol.
var script = harness.Script{Peer: func(conn net.Conn) {
	for in := bufio.NewScanner(conn); in.Scan(); {
		n, _ := strconv.Atoi(in.Text()[1:])
		args := make([]string, n)
		for i := range args {
			in.Scan()
			in.Scan()
			args[i] = in.Text()
		}
		switch args[0] {
		case "blpop":
			load.About(map[string]time.Duration{"invoices": 400 * time.Millisecond, "refunds": 100 * time.Second}[args[1]])
			fmt.Fprintf(conn, "*2\r\n$%d\r\n%s\r\n$9\r\n[120,350]\r\n", len(args[1]), args[1])
		case "rpush":
			load.About(40 * time.Millisecond)
			fmt.Fprint(conn, ":1\r\n")
		default:
			fmt.Fprint(conn, "-ERR unknown command\r\n")
		}
	}
}}
