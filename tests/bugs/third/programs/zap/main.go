// A till that sends its audit trail to a collector, on a connection that can be renewed.
package main

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

type collector struct{ net.Conn }

// Sync sends an empty line, which the collector answers once it has stored everything before it.
func (c collector) Sync() error {
	io.WriteString(c, "\n")
	_, err := c.Read(make([]byte, 1))
	return err
}

type trail struct {
	*zap.Logger
	buffer *zapcore.BufferedWriteSyncer
	conn   net.Conn
}

var audit atomic.Pointer[trail]

func openTrail() *trail {
	conn := harness.Must(net.Dial("tcp", harness.PeerAddress()))
	buffer := &zapcore.BufferedWriteSyncer{WS: collector{conn}, FlushInterval: time.Second}
	logger := zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(zap.NewProductionEncoderConfig()), buffer, zap.InfoLevel))
	logger.Info("trail opened")
	return &trail{logger, buffer, conn}
}

func sell(http.ResponseWriter, *http.Request) { audit.Load().Info("sale") }

func refund(http.ResponseWriter, *http.Request) {
	current := audit.Load()
	current.Info("refund")
	current.Sync()
}

func renew(http.ResponseWriter, *http.Request) {
	old := audit.Swap(openTrail())
	old.buffer.Stop()
	old.conn.Close()
}

func main() {
	harness.Drive(script)
	audit.Store(openTrail())
	routes := http.NewServeMux()
	routes.HandleFunc("POST /sales", sell)
	routes.HandleFunc("POST /refunds", refund)
	routes.HandleFunc("POST /trail", renew)
	harness.Serve(routes)
}

var stallOnce atomic.Bool

var script = harness.Script{
	Usual: func(int) { harness.Send("POST", "/sales", "") },
	Peer: func(conn net.Conn) {
		defer conn.Close()
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			if lines.Text() != "" {
				continue
			}
			if stallOnce.Swap(false) {
				time.Sleep(2 * time.Second)
			}
			io.WriteString(conn, "\n")
		}
	},
	Trigger: func() {
		harness.Send("POST", "/trail", "") // A new trail's first flush is a whole second away.
		stallOnce.Store(true)
		go harness.Send("POST", "/refunds", "")
		time.Sleep(300 * time.Millisecond)
		harness.Send("POST", "/trail", "")
	},
	Symptom: harness.Hang,
}
