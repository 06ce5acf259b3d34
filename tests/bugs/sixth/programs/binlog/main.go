// A service that follows a MySQL binary log, and stops following when it shuts down.
package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"sync/atomic"

	"example.net/services/harness"
	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/go-mysql-org/go-mysql/server"
	"github.com/siddontang/go-log/log"
)

var changes atomic.Int64

func follow(stream *replication.BinlogStreamer) {
	for {
		if _, err := stream.GetEvent(context.Background()); err != nil {
			return
		}
		changes.Add(1)
	}
}

func main() {
	harness.Drive(script)
	source := netip.MustParseAddrPort(harness.PeerAddress())
	syncer := replication.NewBinlogSyncer(replication.BinlogSyncerConfig{
		ServerID: 7,
		Host:     source.Addr().String(),
		Port:     source.Port(),
		User:     "follower",
		Logger:   log.NewDefault(harness.Must(log.NewNullHandler())),
	})
	defer syncer.Close()
	go follow(harness.Must(syncer.StartSync(mysql.Position{Name: "binlog.000001"})))
	routes := http.NewServeMux()
	routes.HandleFunc("GET /changes", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, changes.Load()) })
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { harness.Send("GET", "/changes", "") },
	Trigger: harness.Terminate,
	Peer:    playSource,
	Symptom: harness.Hang,
}

func playSource(raw net.Conn) {
	defer raw.Close()
	if harness.Triggered() {
		io.Copy(io.Discard, raw)
		return
	}
	conn := harness.Must(server.NewConn(raw, "follower", "", server.EmptyHandler{}))
	for {
		command, err := conn.ReadPacket()
		if err != nil {
			return
		}
		switch {
		case command[0] == mysql.COM_BINLOG_DUMP: // Nothing changes in this database.
		case bytes.HasPrefix(command[1:], []byte("SHOW")):
			rows := harness.Must(mysql.BuildSimpleTextResultset([]string{"name", "value"}, [][]any{{"checksum", "NONE"}}))
			conn.WriteValue(&mysql.Result{Resultset: rows})
		default:
			conn.WriteValue(nil)
		}
		conn.ResetSequence()
	}
}
