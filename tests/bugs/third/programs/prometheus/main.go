// A monitor of clusters, which drops a cluster's metrics when the cluster is retired.
package main

import (
	"net/http"
	"strconv"

	"example.net/services/harness"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
)

var lastSeen = promauto.NewGaugeVec(prometheus.GaugeOpts{Name: "node_last_seen_seconds"}, []string{"cluster", "node"})

func report(_ http.ResponseWriter, r *http.Request) {
	nodes, _ := strconv.Atoi(r.FormValue("nodes"))
	for node := range nodes {
		lastSeen.WithLabelValues(r.PathValue("cluster"), strconv.Itoa(node)).SetToCurrentTime()
	}
}

func allSeries() <-chan prometheus.Metric {
	series := make(chan prometheus.Metric, 32)
	go func() {
		defer close(series)
		lastSeen.Collect(series)
	}()
	return series
}

func retire(_ http.ResponseWriter, r *http.Request) {
	for series := range allSeries() {
		var metric dto.Metric
		harness.Check(series.Write(&metric))
		cluster, node := metric.Label[0].GetValue(), metric.Label[1].GetValue()
		if cluster == r.PathValue("cluster") {
			lastSeen.DeleteLabelValues(cluster, node)
		}
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /clusters/{cluster}", report)
	routes.HandleFunc("DELETE /clusters/{cluster}", retire)
	routes.Handle("GET /metrics", promhttp.Handler())
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("PUT", "/clusters/shop?nodes=6", "")
		switch turn % 4 {
		case 0:
			harness.Send("GET", "/metrics", "")
		case 1:
			harness.Send("PUT", "/clusters/trial?nodes=3", "")
		case 2:
			harness.Send("DELETE", "/clusters/trial", "")
		}
	},
	Trigger: func() {
		harness.Send("PUT", "/clusters/archive?nodes=120", "")
		harness.Send("DELETE", "/clusters/archive", "")
	},
	Symptom: harness.Hang,
}
