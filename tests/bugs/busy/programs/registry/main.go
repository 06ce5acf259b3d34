// A service registry that publishes the status of backends over gRPC.
package main

import (
	"context"
	"expvar"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

var checks = expvar.NewInt("checks")

func authorize(ctx context.Context, req any, info *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
	ask, err := http.NewRequestWithContext(ctx, "GET", "http://"+harness.PeerAddress()+info.FullMethod, nil)
	if err != nil {
		return nil, err
	}
	verdict, err := http.DefaultClient.Do(ask)
	if err != nil {
		return nil, err
	}
	verdict.Body.Close()
	checks.Add(1)
	return next(ctx, req)
}

func main() {
	harness.Drive(script)
	statuses := health.NewServer()
	server := grpc.NewServer(grpc.UnaryInterceptor(authorize))
	healthpb.RegisterHealthServer(server, statuses)
	ln := harness.Must(net.Listen("tcp", "127.0.0.1:0"))
	go server.Serve(ln)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /address", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, ln.Addr()) })
	routes.HandleFunc("PUT /backends/{name}/{status}", func(_ http.ResponseWriter, r *http.Request) {
		status := healthpb.HealthCheckResponse_ServingStatus_value[r.PathValue("status")]
		statuses.SetServingStatus(r.PathValue("name"), healthpb.HealthCheckResponse_ServingStatus(status))
	})
	harness.Serve(routes)
}

func connect() healthpb.HealthClient {
	dial := grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) { return load.Dial(), nil })
	return healthpb.NewHealthClient(harness.Must(grpc.NewClient("passthrough:///registry", dial, grpc.WithTransportCredentials(insecure.NewCredentials()))))
}

var shared = sync.OnceValue(connect)

var script = harness.Script{
	Usual: load.Mix(
		load.Clients(30, 0, func(id int) error {
			watch, err := connect().Watch(context.Background(), &healthpb.HealthCheckRequest{Service: fmt.Sprint("b", id%6)})
			for err == nil {
				_, err = watch.Recv()
			}
			return err
		}),
		load.Clients(8, 100*time.Millisecond, func(int) error {
			ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
			defer cancel()
			_, err := shared().Check(ctx, &healthpb.HealthCheckRequest{})
			return err
		}),
		load.Clients(1, time.Second, func(int) error {
			return load.Call("PUT", fmt.Sprintf("/backends/b%d/%sSERVING", rand.N(4), []string{"", "NOT_"}[rand.N(2)]), "", "")
		}),
	),
	Peer:  load.HTTP(func(http.ResponseWriter, *http.Request) { load.About(150 * time.Millisecond) }),
	Swing: 20,
}
