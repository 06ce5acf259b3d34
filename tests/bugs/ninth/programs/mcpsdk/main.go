// A service that lists the tools of MCP servers, with a short session for each listing.
package main

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"example.net/services/harness"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var client = mcp.NewClient(&mcp.Implementation{Name: "catalogue", Version: "1"}, nil)

// dialled is a connection that the session takes over, as it does with the SDK's own transports.
func dialled() mcp.Transport {
	conn := harness.Must(net.Dial("tcp", harness.PeerAddress()))
	return &mcp.IOTransport{Reader: conn, Writer: conn}
}

func listTools(w http.ResponseWriter, r *http.Request) {
	session, err := client.Connect(r.Context(), dialled(), nil)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer session.Close()
	for tool, err := range session.Tools(r.Context(), nil) {
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		fmt.Fprintln(w, tool.Name)
	}
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /tools", listTools)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(int) { go harness.Send("GET", "/tools", "") },
	Peer:    playServers,
	Symptom: harness.Leak,
}

var sessions atomic.Int64

func playServers(conn net.Conn) {
	defer conn.Close()
	version := "2025-06-18"
	if sessions.Add(1)%3 == 0 && harness.Triggered() {
		version = "2027-01-01"
	}
	results := map[string]string{
		"initialize": `{"protocolVersion":"` + version + `","capabilities":{"tools":{}},"serverInfo":{"name":"maps","version":"2"}}`,
		"tools/list": `{"tools":[{"name":"route","inputSchema":{"type":"object"}}]}`,
	}
	for calls := json.NewDecoder(conn); ; {
		var call struct {
			ID     json.RawMessage
			Method string
		}
		if calls.Decode(&call) != nil {
			return
		}
		if result, known := results[call.Method]; known {
			time.Sleep(50 * time.Millisecond)
			fmt.Fprintf(conn, `{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", call.ID, result)
		}
	}
}
