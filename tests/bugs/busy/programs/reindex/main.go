// A migration that copies a product catalogue into a search index.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"expvar"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

var indexed = expvar.NewInt("documents")

type document struct {
	SKU   int
	Terms []string
}

func scan(ctx context.Context, out chan<- int) error {
	defer close(out)
	for sku := range 50_000_000 {
		select {
		case out <- sku:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func analyze(in <-chan int, out chan<- document) {
	for sku := range in {
		out <- document{sku, strings.Fields(fmt.Sprintf("steel bolt m%d", sku%24))}
	}
}

func upload(in <-chan document) error {
	var batch []document
	flush := func() error {
		body, _ := json.Marshal(batch)
		resp, err := http.Post("http://"+harness.PeerAddress()+"/_bulk", "application/json", bytes.NewReader(body))
		if err != nil {
			return err
		}
		indexed.Add(int64(len(batch)))
		batch = batch[:0]
		return resp.Body.Close()
	}
	for doc := range in {
		if batch = append(batch, doc); len(batch) == 200 {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

func migrate() error {
	g, ctx := errgroup.WithContext(context.Background())
	skus, docs := make(chan int, 64), make(chan document, 64)
	g.Go(func() error { return scan(ctx, skus) })
	g.Go(func() error {
		defer close(docs)
		var analyzers errgroup.Group
		for range 8 {
			analyzers.Go(func() error { analyze(skus, docs); return nil })
		}
		return analyzers.Wait()
	})
	g.Go(func() error { harness.Check(upload(docs)); return nil })
	return g.Wait()
}

func main() {
	harness.Drive(script)
	go func() { harness.Check(migrate()) }()
	harness.Serve(http.NewServeMux())
}

var script = harness.Script{Peer: load.HTTP(func(_ http.ResponseWriter, r *http.Request) {
	io.Copy(io.Discard, r.Body)
	load.About(900 * time.Millisecond)
})}
