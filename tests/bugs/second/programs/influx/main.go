// A gateway that passes sensor readings on to a time series database.
package main

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"time"

	"example.net/services/harness"
	"example.net/services/outside"
	influxdb "github.com/influxdata/influxdb-client-go/v2"
	"github.com/influxdata/influxdb-client-go/v2/api"
)

type gateway struct{ series api.WriteAPI }

func (g gateway) record(w http.ResponseWriter, r *http.Request) {
	var fields map[string]any
	if err := json.NewDecoder(r.Body).Decode(&fields); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	tags := map[string]string{"sensor": r.PathValue("sensor")}
	g.series.WritePoint(influxdb.NewPoint("readings", tags, fields, time.Now()))
}

func main() {
	harness.Drive(script)
	client := influxdb.NewClient("http://"+harness.PeerAddress(), "")
	routes := http.NewServeMux()
	routes.HandleFunc("POST /readings/{sensor}", gateway{client.WriteAPI("plant", "sensors")}.record)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("POST", "/readings/boiler", `{"celsius": 71.5}`)
		if harness.Triggered() && turn%6 == 0 {
			harness.Send("POST", "/readings/cellar", "{}")
		}
	},
	Peer:    outside.RawHTTP(database),
	Symptom: harness.Hang,
}

func database(conn net.Conn, _ *http.Request) {
	fmt.Fprint(conn, "HTTP/1.1 204 No Content\r\n\r\n")
}
