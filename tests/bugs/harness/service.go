// Package harness runs a program as two processes. The service holds the library under test. The driver plays the
// service's clients and peers, so that none of their goroutines are in the dumps, and it alone knows the trigger.
package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	_ "net/http/pprof"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// vitals are what the service tells the driver about itself.
type vitals struct {
	OldestJob  time.Duration
	Goroutines int
	CPU        time.Duration
}

var (
	jobs      sync.Map // The keys are the start times of unfinished jobs.
	accessLog = make(chan string, 64)
)

// Serve answers requests until SIGTERM. The shutdown that follows counts as a job.
func Serve(routes *http.ServeMux) {
	api, admin := listen(), listen()
	routes.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	http.HandleFunc("GET /vitals", func(w http.ResponseWriter, _ *http.Request) { json.NewEncoder(w).Encode(measure()) })
	server := &http.Server{Handler: logged(routes)}
	go server.Serve(api)
	go http.Serve(admin, nil)
	go writeAccessLog()
	go reportVitals()

	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	fmt.Println(api.Addr(), admin.Addr())
	<-stop
	Job()
	Check(server.Shutdown(context.Background()))
}

// Job counts a piece of work as unfinished until done is called. Every request is a job.
func Job() (done func()) {
	start := time.Now()
	jobs.Store(&start, nil)
	return func() { jobs.Delete(&start) }
}

// PeerAddress is where the script's Peer listens.
func PeerAddress() string { return os.Getenv(peerVariable) }

// Check ends the process on an error.
func Check(err error) {
	if err != nil {
		log.Output(2, err.Error())
		os.Exit(1)
	}
}

// Must returns the value, or ends the process on an error.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

func listen() net.Listener { return Must(net.Listen("tcp", "127.0.0.1:0")) }

func logged(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer Job()()
		next.ServeHTTP(w, r)
		accessLog <- r.Method + " " + r.URL.Path
	})
}

func writeAccessLog() {
	file := Must(os.Create("access.log"))
	for line := range accessLog {
		fmt.Fprintln(file, line)
	}
}

func reportVitals() {
	for range time.Tick(10 * time.Second) {
		log.Printf("%+v", measure())
	}
}

func measure() vitals {
	var usage syscall.Rusage
	Check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	now := vitals{Goroutines: runtime.NumGoroutine(), CPU: time.Duration(usage.Utime.Nano() + usage.Stime.Nano())}
	for start := range jobs.Range {
		now.OldestJob = max(now.OldestJob, time.Since(*start.(*time.Time)))
	}
	return now
}
