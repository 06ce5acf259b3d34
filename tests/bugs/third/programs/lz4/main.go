// A store of compressed backups, which checks that each one unpacks.
package main

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"strings"

	"example.net/services/harness"
	"github.com/pierrec/lz4/v4"
)

func verify(backup []byte) (size int, err error) {
	reader := lz4.NewReader(bytes.NewReader(backup))
	harness.Check(reader.Apply(lz4.ConcurrencyOption(4)))
	content, err := io.ReadAll(reader)
	return len(content), err
}

func store(w http.ResponseWriter, r *http.Request) {
	backup, _ := io.ReadAll(r.Body)
	size, err := verify(backup)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	log.Println("stored", size, "bytes")
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /backups", store)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		var backup bytes.Buffer
		writer := lz4.NewWriter(&backup)
		harness.Check(writer.Apply(lz4.BlockSizeOption(lz4.Block64Kb)))
		io.WriteString(writer, strings.Repeat("a row of the ledger\n", 1000))
		harness.Check(writer.Close())
		if harness.Triggered() && turn%10 == 0 {
			const firstBlock = 11 // After the frame's header and the block's length.
			copy(backup.Bytes()[firstBlock:], "\xff\xff\xff\xff\xff\xff")
		}
		harness.Send("POST", "/backups", backup.String())
	},
	Symptom: harness.Hang,
}
