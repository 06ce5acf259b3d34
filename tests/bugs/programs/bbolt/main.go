// A document store with a periodic index.
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"time"

	"example.net/services/harness"
	bolt "go.etcd.io/bbolt"
)

var documents = []byte("documents")

type store struct{ db *bolt.DB }

func (s store) put(_ http.ResponseWriter, r *http.Request) {
	body := harness.Must(io.ReadAll(r.Body))
	harness.Check(s.db.Update(func(tx *bolt.Tx) error {
		return tx.Bucket(documents).Put([]byte(r.PathValue("name")), body)
	}))
}

func (s store) size(name []byte) (size int) {
	harness.Check(s.db.View(func(tx *bolt.Tx) error {
		size = len(tx.Bucket(documents).Get(name))
		return nil
	}))
	return size
}

func (s store) index() {
	for range time.Tick(400 * time.Millisecond) {
		total := 0
		harness.Check(s.db.View(func(tx *bolt.Tx) error {
			return tx.Bucket(documents).ForEach(func(name, _ []byte) error {
				time.Sleep(40 * time.Millisecond)
				total += s.size(name)
				return nil
			})
		}))
		log.Println("indexed", total)
	}
}

func main() {
	harness.Drive(script)
	s := store{harness.Must(bolt.Open("documents.db", 0o600, &bolt.Options{InitialMmapSize: 1 << 20, NoSync: true}))}
	harness.Check(s.db.Update(func(tx *bolt.Tx) error {
		_, err := tx.CreateBucket(documents)
		return err
	}))
	go s.index()
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /documents/{name}", s.put)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) { harness.Send("PUT", fmt.Sprint("/documents/note", turn%8), "text") },
	// The file must outgrow its mapping while the index is being made, so there are several tries.
	Trigger: func() {
		for try := range 5 {
			harness.Send("PUT", fmt.Sprint("/documents/scan", try), strings.Repeat("x", 1<<20<<try))
			time.Sleep(130 * time.Millisecond)
		}
	},
	Symptom: harness.Hang,
}
