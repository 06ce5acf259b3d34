package harness

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// A Script says how the outside world treats the service.
type Script struct {
	Usual    func(turn int) // Ordinary traffic, for the fault and its twin alike.
	Trigger  func()         // Runs once after the warm-up, but not for the twin.
	Peer     func(net.Conn) // Serves one connection to PeerAddress.
	TwinArgs []string       // The service's arguments for a workaround, where the trigger cannot be left out.
	Symptom  Symptom
	LongJobs bool // Streams, long polls or long jobs are normal here, so an old job is no symptom.
	Swing    int  // How many more goroutines a burst of ordinary traffic may add.
}

// A Symptom is how a fault shows from outside. None depends on a stack, so the labels are checked independently.
type Symptom string

const (
	Hang Symptom = "hang"
	Leak Symptom = "leak"
	Spin Symptom = "spin"
)

const (
	peerVariable = "SERVICE_PEER" // Set only in the service.
	turnLength   = 250 * time.Millisecond
	warmUp       = 2 * time.Second
	twinWatch    = 5 * time.Second // Longer than hungAfter, so that a hang in a twin would show.
	faultWatch   = time.Minute     // Ample on a loaded machine.

	// Each is several times what a healthy service reaches.
	hungAfter        = 3 * time.Second
	leakedGoroutines = 15
	spentCPU         = 700 * time.Millisecond
)

var (
	service    *exec.Cmd
	api, admin string
	client     = http.Client{Timeout: 5 * time.Second}
	triggered  atomic.Bool
	failures   atomic.Int64
)

// Drive returns at once in the service. In the driver it starts the service, plays the script, prints the pid and
// the pprof address once the symptom is confirmed, and ends both processes when standard input ends.
func Drive(script Script) {
	if PeerAddress() != "" {
		return
	}
	twin := flag.Bool("twin", false, "run the healthy twin")
	flag.Parse()
	Check(script.run(*twin))
	os.Exit(0)
}

// Triggered says whether the faulty run is past its warm-up.
func Triggered() bool { return triggered.Load() }

// API is the address of the service's routes.
func API() string { return api }

// Terminate asks the service to shut down.
func Terminate() { service.Process.Signal(syscall.SIGTERM) }

// Send makes a request, and waits up to a second for the answer, so that traffic goes on past a stuck request.
func Send(method, path, body string) {
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		response, err := client.Do(Must(http.NewRequest(method, "http://"+api+path, strings.NewReader(body))))
		if err == nil {
			io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
		if err != nil || response.StatusCode != http.StatusOK {
			failures.Add(1)
		}
	}()
	select {
	case <-answered:
	case <-time.After(time.Second):
	}
}

func (s Script) run(twin bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	peer := listen()
	go func() {
		for {
			go s.Peer(Must(peer.Accept()))
		}
	}()

	service = exec.Command(Must(os.Executable()))
	if twin {
		service.Args = append(service.Args, s.TwinArgs...)
	}
	service.Dir = Must(os.MkdirTemp("", "service"))
	defer os.RemoveAll(service.Dir)
	serviceLog := Must(os.Create(service.Dir + "/service.log"))
	service.Stderr = serviceLog
	service.Env = append(os.Environ(), peerVariable+"="+peer.Addr().String())
	// Its own process group lets one signal end the service and its children.
	service.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	addresses := Must(service.StdoutPipe())
	Check(service.Start())
	defer service.Wait()
	defer syscall.Kill(-service.Process.Pid, syscall.SIGKILL)

	_, err := fmt.Fscan(addresses, &api, &admin)
	if err == nil {
		go s.sendTraffic()
		err = s.confirm(twin)
	}
	if err != nil {
		return fmt.Errorf("%w\n%s", err, Must(os.ReadFile(serviceLog.Name())))
	}
	fmt.Printf("{\"pid\": %d, \"pprof\": %q}\n", service.Process.Pid, admin)
	go func() {
		io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	<-ctx.Done()
	return nil
}

func (s Script) sendTraffic() {
	for turn := 0; ; turn++ {
		Send("GET", "/healthz", "")
		if s.Usual != nil {
			s.Usual(turn)
		}
		time.Sleep(turnLength)
	}
}

// confirm waits for the script's symptom, or watches the twin for any symptom or failed request.
func (s Script) confirm(twin bool) error {
	time.Sleep(warmUp)
	before, err := askVitals()
	if err != nil {
		return err
	}
	watch := twinWatch
	if !twin {
		watch = faultWatch
		triggered.Store(true)
		if s.Trigger != nil {
			go s.Trigger()
		}
	}
	for end := time.Now().Add(watch); time.Now().Before(end); time.Sleep(turnLength) {
		now, err := askVitals()
		if err != nil {
			return err
		}
		shows := map[Symptom]bool{
			Hang: now.OldestJob > hungAfter && !s.LongJobs,
			Leak: now.Goroutines-before.Goroutines > leakedGoroutines+s.Swing,
			Spin: now.CPU-before.CPU > spentCPU,
		}
		if !twin && shows[s.Symptom] {
			return nil
		}
		if twin && (shows[Hang] || shows[Leak] || shows[Spin] || failures.Load() > 0) {
			return fmt.Errorf("the twin is not healthy: %v, %d failed requests", shows, failures.Load())
		}
	}
	if twin {
		return nil
	}
	return errors.New("the service showed no " + string(s.Symptom))
}

func askVitals() (now vitals, err error) {
	request := Must(http.NewRequest("GET", "http://"+admin+"/vitals", nil))
	request.Close = true // An idle connection would be in the dumps.
	response, err := client.Do(request)
	if err != nil {
		return now, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&now)
	return now, err
}
