// A service that fetches documents through connectors, which are child processes that speak MCP.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"

	"example.net/services/harness"
	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
)

func greet(connector *client.Client) error {
	var hello mcp.InitializeRequest
	hello.Params.ProtocolVersion = mcp.LATEST_PROTOCOL_VERSION
	_, err := connector.Initialize(context.Background(), hello)
	return err
}

func fetch(w http.ResponseWriter, r *http.Request) {
	connector := harness.Must(client.NewStdioMCPClient(harness.Must(os.Executable()), nil, r.PathValue("source")))
	defer connector.Close()
	if err := greet(connector); err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	var read mcp.ReadResourceRequest
	read.Params.URI = "doc:" + r.PathValue("name")
	document, err := connector.ReadResource(r.Context(), read)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	json.NewEncoder(w).Encode(document.Contents)
}

func main() {
	harness.Drive(script)
	if len(os.Args) > 1 {
		playConnector(os.Args[1])
		return
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /documents/{source}/{name}", fetch)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) { harness.Send("GET", fmt.Sprint("/documents/wiki/page", turn), "") },
	Trigger: func() {
		for range 2 {
			harness.Send("GET", "/documents/archive/minutes", "")
		}
	},
	Symptom: harness.Hang,
}

func playConnector(source string) {
	for requests := json.NewDecoder(os.Stdin); ; {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		if requests.Decode(&request) != nil {
			return
		}
		if source != "wiki" {
			log.Fatalf("%s is not set up", source)
		}
		result := `{"protocolVersion": "2025-03-26", "capabilities": {"resources": {}}}`
		if request.Method == "resources/read" {
			time.Sleep(300 * time.Millisecond)
			result = `{"contents": [{"uri": "doc:page", "text": "Opening hours"}]}`
		}
		if request.ID != nil {
			fmt.Printf(`{"jsonrpc": "2.0", "id": %s, "result": %s}`+"\n", request.ID, result)
		}
	}
}
