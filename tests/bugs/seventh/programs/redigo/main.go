// A blog that keeps its posts and their authors in Redis.
package main

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"time"

	"example.net/services/harness"
	"github.com/gomodule/redigo/redis"
)

type blog struct{ pool *redis.Pool }

func (b blog) author(id string) string {
	conn := b.pool.Get()
	defer conn.Close()
	return harness.Must(redis.String(conn.Do("GET", "author:"+id)))
}

func (b blog) post(w http.ResponseWriter, r *http.Request) {
	conn := b.pool.Get()
	defer conn.Close()
	id := harness.Must(redis.String(conn.Do("GET", "post:"+r.PathValue("id"))))
	fmt.Fprintln(w, "by", b.author(id))
}

func (b blog) like(w http.ResponseWriter, r *http.Request) {
	conn := b.pool.Get()
	defer conn.Close()
	fmt.Fprint(w, harness.Must(redis.Int(conn.Do("INCR", "likes:"+r.PathValue("id")))))
}

func main() {
	harness.Drive(script)
	b := blog{&redis.Pool{
		MaxIdle: 8, MaxActive: 8, Wait: true,
		Dial: func() (redis.Conn, error) { return redis.Dial("tcp", harness.PeerAddress()) },
	}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /posts/{id}", b.post)
	routes.HandleFunc("POST /posts/{id}/likes", b.like)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		for range 3 {
			go harness.Send("POST", fmt.Sprintf("/posts/%d/likes", turn), "")
		}
		go harness.Send("GET", "/posts/1", "")
		harness.Send("GET", fmt.Sprint("/posts/", turn), "")
	},
	Trigger: func() {
		for range 30 {
			go harness.Send("GET", "/posts/7", "")
		}
	},
	Peer: func(conn net.Conn) {
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			switch lines.Text() {
			case "GET":
				time.Sleep(60 * time.Millisecond)
				fmt.Fprint(conn, "$3\r\nada\r\n")
			case "INCR":
				time.Sleep(20 * time.Millisecond)
				fmt.Fprint(conn, ":1\r\n")
			}
		}
	},
	Symptom: harness.Hang,
}
