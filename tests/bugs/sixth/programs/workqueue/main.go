// A controller with a work queue for each project. Deleting a project lets its work in hand finish first.
package main

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"example.net/services/harness"
	"k8s.io/client-go/util/workqueue"
)

type controller struct {
	mu     sync.Mutex
	queues map[string]*workqueue.Type
}

func reconcile(queue *workqueue.Type) {
	for {
		object, shutDown := queue.Get()
		if shutDown {
			return
		}
		time.Sleep(200 * time.Millisecond) // Bringing the object up to date.
		queue.Done(object)
	}
}

func (c *controller) queueOf(project string) *workqueue.Type {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.queues[project] == nil {
		c.queues[project] = workqueue.New()
		go reconcile(c.queues[project])
	}
	return c.queues[project]
}

func (c *controller) update(_ http.ResponseWriter, r *http.Request) {
	c.queueOf(r.PathValue("project")).Add(r.PathValue("object"))
}

func (c *controller) remove(_ http.ResponseWriter, r *http.Request) {
	c.queueOf(r.PathValue("project")).ShutDownWithDrain()
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.queues, r.PathValue("project"))
}

func main() {
	harness.Drive(script)
	c := controller{queues: map[string]*workqueue.Type{}}
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /projects/{project}/{object}", c.update)
	routes.HandleFunc("DELETE /projects/{project}", c.remove)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("PUT", fmt.Sprintf("/projects/team%d/quota", turn%3), "")
		if turn%3 != 0 {
			return
		}
		preview := fmt.Sprint("/projects/preview", turn)
		harness.Send("PUT", preview+"/site", "")
		time.Sleep(50 * time.Millisecond)
		if harness.Triggered() {
			go harness.Send("DELETE", preview, "")
		}
		harness.Send("DELETE", preview, "")
	},
	Symptom: harness.Hang,
}
