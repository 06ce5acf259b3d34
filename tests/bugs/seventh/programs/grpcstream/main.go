// A status page that asks a backend about its parts over gRPC. A deployment can also wait until a part is serving.
package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"example.net/services/harness"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	pb "google.golang.org/grpc/health/grpc_health_v1"
)

var parts = []string{"orders", "stock", "billing"}

type page struct{ backend pb.HealthClient }

func (p page) status(w http.ResponseWriter, r *http.Request) {
	answer, err := p.backend.Check(r.Context(), &pb.HealthCheckRequest{Service: r.PathValue("part")})
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
	}
	fmt.Fprint(w, answer.GetStatus())
}

func (p page) await(w http.ResponseWriter, r *http.Request) {
	changes := harness.Must(p.backend.Watch(context.Background(), &pb.HealthCheckRequest{Service: r.PathValue("part")}))
	for harness.Must(changes.Recv()).Status != pb.HealthCheckResponse_SERVING {
		fmt.Fprintln(w, "waiting")
	}
	fmt.Fprintln(w, "serving")
}

func main() {
	harness.Drive(script)
	conn := harness.Must(grpc.NewClient(harness.PeerAddress(), grpc.WithTransportCredentials(insecure.NewCredentials())))
	p := page{pb.NewHealthClient(conn)}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /parts/{part}", p.status)
	routes.HandleFunc("GET /parts/{part}/ready", p.await)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		for _, part := range parts {
			go harness.Send("GET", "/parts/"+part, "")
		}
		if harness.Triggered() {
			harness.Send("GET", "/parts/"+parts[turn%len(parts)]+"/ready", "")
		}
	},
	Peer:    func(conn net.Conn) { backend() <- conn },
	Symptom: harness.Leak,
}

// A handover is a listener for connections that were accepted elsewhere.
type handover chan net.Conn

func (h handover) Accept() (net.Conn, error) { return <-h, nil }
func (handover) Close() error                { return nil }
func (handover) Addr() net.Addr              { return &net.TCPAddr{} }

var backend = sync.OnceValue(func() handover {
	states := health.NewServer()
	for _, part := range parts {
		states.SetServingStatus(part, pb.HealthCheckResponse_SERVING)
	}
	slowly := func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
		time.Sleep(80 * time.Millisecond)
		return next(ctx, request)
	}
	server := grpc.NewServer(grpc.UnaryInterceptor(slowly))
	pb.RegisterHealthServer(server, states)
	listener := make(handover)
	go server.Serve(listener)
	return listener
})
