// A service that shows a banner, and keeps it current by watching a key in etcd.
package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
)

type banner struct{ text atomic.Value }

func (b *banner) follow(ctx context.Context, client *clientv3.Client) {
	changes := client.Watch(ctx, "banner")
	for {
		select {
		case <-ctx.Done():
			return
		case change := <-changes:
			for _, event := range change.Events {
				b.text.Store(string(event.Kv.Value))
			}
		}
	}
}

func findCluster() (address string) {
	conn := harness.Must(net.Dial("tcp", harness.PeerAddress()))
	defer conn.Close()
	harness.Must(fmt.Fscan(conn, &address))
	return address
}

func main() {
	harness.Drive(script)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var b banner
	go b.follow(ctx, harness.Must(clientv3.NewFromURL(findCluster())))
	routes := http.NewServeMux()
	routes.HandleFunc("GET /banner", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, b.text.Load()) })
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(int) { harness.Send("GET", "/banner", "") },
	Peer: func(conn net.Conn) {
		listener := harness.Must(net.Listen("tcp", "127.0.0.1:0"))
		fmt.Fprintln(conn, listener.Addr())
		conn.Close()
		server := grpc.NewServer()
		etcdserverpb.RegisterWatchServer(server, cluster{})
		server.Serve(listener)
	},
	Symptom: harness.Spin,
}

type cluster struct{}

// Watch sends changes until the trigger, and then cancels the watch as a compaction does.
func (cluster) Watch(stream etcdserverpb.Watch_WatchServer) error {
	if _, err := stream.Recv(); err != nil {
		return err
	}
	header := &etcdserverpb.ResponseHeader{Revision: 1}
	stream.Send(&etcdserverpb.WatchResponse{Header: header, Created: true})
	for ; !harness.Triggered(); time.Sleep(time.Second) {
		header.Revision++
		value := &mvccpb.KeyValue{Key: []byte("banner"), Value: []byte("Welcome"), ModRevision: header.Revision}
		stream.Send(&etcdserverpb.WatchResponse{Header: header, Events: []*mvccpb.Event{{Kv: value}}})
	}
	stream.Send(&etcdserverpb.WatchResponse{Header: header, Canceled: true, CompactRevision: header.Revision + 1})
	<-stream.Context().Done()
	return nil
}
