// A service that saves drawings in MongoDB through one shared session, and gets back the stored version of each.
package main

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	"gopkg.in/mgo.v2"
	"gopkg.in/mgo.v2/bson"
)

type gallery struct{ drawings *mgo.Collection }

func (g gallery) save(w http.ResponseWriter, r *http.Request) {
	change := mgo.Change{Update: bson.M{"strokes": harness.Must(io.ReadAll(r.Body))}, Upsert: true, ReturnNew: true}
	var stored struct{ Strokes []byte }
	if _, err := g.drawings.FindId(r.PathValue("id")).Apply(change, &stored); err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	fmt.Fprintln(w, len(stored.Strokes), "bytes")
}

func main() {
	harness.Drive(script)
	session := harness.Must(mgo.Dial(harness.PeerAddress() + "?connect=direct"))
	session.SetSocketTimeout(time.Hour)
	harness.Check(session.Ping())
	g := gallery{session.DB("gallery").C("drawings")}
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /drawings/{id}", g.save)
	harness.Serve(routes)
}

// playMongo answers one command at a time, as the real server does on each connection.
func playMongo(conn net.Conn) {
	defer conn.Close()
	conn.(*net.TCPConn).SetReadBuffer(1 << 17)
	conn.(*net.TCPConn).SetWriteBuffer(1 << 17)
	for {
		var header struct{ Length, ID, Answers, Operation, Flags int32 }
		if binary.Read(conn, binary.LittleEndian, &header) != nil {
			return
		}
		rest := make([]byte, int(header.Length)-binary.Size(header))
		if _, err := io.ReadFull(conn, rest); err != nil {
			return
		}
		const skipAndLimit, reply = 8, 1
		_, query, _ := strings.Cut(string(rest), "\x00")
		var command struct{ Update bson.M }
		harness.Check(bson.Unmarshal([]byte(query[skipAndLimit:]), &command))
		document := harness.Must(bson.Marshal(bson.M{
			"ok": 1, "ismaster": true, "nonce": "1", "value": command.Update, "lastErrorObject": bson.M{"n": 1},
		}))
		binary.Write(conn, binary.LittleEndian, []int32{int32(36 + len(document)), 0, header.ID, reply, 0, 0, 0, 0, 1})
		conn.Write(document)
	}
}

var script = harness.Script{
	Usual: func(turn int) { harness.Send("PUT", fmt.Sprint("/drawings/sketch", turn%9), "M0 0 L9 9") },
	Trigger: func() {
		mural := strings.Repeat("M0 0 L9 9 ", 1<<20)
		for wall := range 6 {
			go harness.Send("PUT", fmt.Sprint("/drawings/mural", wall), mural)
		}
	},
	Peer:    playMongo,
	Symptom: harness.Hang,
}
