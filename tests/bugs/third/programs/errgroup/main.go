// A daemon that polls a queue for invoices and prints them, and finishes its work before it exits.
package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/neilotoole/errgroup"
)

func poll(ctx context.Context, group *errgroup.Group) error {
	queue := harness.Must(net.Dial("tcp", harness.PeerAddress()))
	defer queue.Close()
	for ctx.Err() == nil {
		var invoice int
		if _, err := fmt.Fscanln(queue, &invoice); err != nil {
			return err
		}
		group.Go(printInvoice)
	}
	return nil
}

func printInvoice() error {
	defer harness.Job()()
	time.Sleep(100 * time.Millisecond)
	return nil
}

func main() {
	harness.Drive(script)
	ctx, stop := context.WithCancel(context.Background())
	group, ctx := errgroup.WithContextN(ctx, 4, 16)
	group.Go(func() error { return poll(ctx, group) })
	harness.Serve(http.NewServeMux())
	stop()
	harness.Check(group.Wait())
}

var script = harness.Script{
	Peer: func(conn net.Conn) {
		for invoice := 0; ; invoice++ {
			time.Sleep(300 * time.Millisecond)
			fmt.Fprintln(conn, invoice)
		}
	},
	Trigger: harness.Terminate,
	Symptom: harness.Hang,
}
