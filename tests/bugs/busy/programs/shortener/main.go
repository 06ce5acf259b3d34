// A link shortener on an embedded database.
package main

import (
	"errors"
	"expvar"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"

	"example.net/services/busy/load"
	"example.net/services/harness"
)

var (
	links   = []byte("links")
	created = expvar.NewInt("links")
)

type app struct{ db *bolt.DB }

func (a app) create(w http.ResponseWriter, r *http.Request) {
	err := a.db.Batch(func(tx *bolt.Tx) error {
		return tx.Bucket(links).Put([]byte(r.PathValue("slug")), []byte(r.FormValue("to")))
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	created.Add(1)
}

func (a app) resolve(w http.ResponseWriter, r *http.Request) {
	var target string
	a.db.View(func(tx *bolt.Tx) error {
		target = string(tx.Bucket(links).Get([]byte(r.PathValue("slug"))))
		return nil
	})
	io.WriteString(w, target)
}

func (a app) snapshots() {
	for range time.Tick(7 * time.Second) {
		harness.Check(a.db.View(func(tx *bolt.Tx) error { return tx.CopyFile("snapshot.db", 0o600) }))
	}
}

func main() {
	harness.Drive(script)
	a := app{harness.Must(bolt.Open("links.db", 0o600, nil))}
	defer a.db.Close()
	a.db.MaxBatchDelay = 250 * time.Millisecond
	harness.Check(a.db.Update(func(tx *bolt.Tx) error {
		_, err := tx.CreateBucketIfNotExists(links)
		return err
	}))
	go a.snapshots()
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /l/{slug}", a.create)
	routes.HandleFunc("GET /l/{slug}", a.resolve)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: load.Clients(16, 60*time.Millisecond, func(int) error {
		slug := strconv.Itoa(rand.N(5000))
		return errors.Join(load.Call("PUT", "/l/"+slug+"?to=page"+slug, "", ""), load.Call("GET", "/l/"+slug, "", "page"+slug))
	}),
	Swing: 20,
}
