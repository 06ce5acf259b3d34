package main

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

func outside() {
	sockets()
	handlers()
	files(os.Args[1])

	// It ends when this program does, because its input is then closed.
	child := exec.Command("cat")
	keep(must(child.StdinPipe()))
	check(child.Start())
	park("child", facts{"kind": "child", "name": strconv.Itoa(child.Process.Pid)}, func() { _ = child.Wait() })
}

func sockets() {
	listener := keep(must(net.Listen("tcp", "127.0.0.1:0")))
	address, port := listener.Addr().String(), listener.Addr().(*net.TCPAddr).Port
	connect := func() (client, server net.Conn) {
		return keep(must(net.Dial("tcp", address))), keep(must(listener.Accept()))
	}
	read := func(conn net.Conn) func() { return func() { _, _ = conn.Read(make([]byte, 1)) } }

	client, server := connect()
	park("read", facts{"kind": "tcp", "name": address, "port": port, "state": "established", "alarm": "never"}, read(client))
	check(server.SetReadDeadline(time.Now().Add(40 * time.Minute)))
	check(server.SetWriteDeadline(time.Now().Add(10 * time.Minute)))
	peer := client.LocalAddr().String()
	park("inbound", facts{"name": peer, "port": port, "is_inbound": true, "alarm": "deadline", "minutes": 40}, read(server))

	writer, _ := connect()
	check(writer.SetWriteDeadline(time.Now().Add(30 * time.Minute)))
	park("write", facts{"kind": "tcp", "has_unsent": true, "alarm": "deadline", "minutes": 30}, func() {
		for block := make([]byte, 1<<16); ; {
			must(writer.Write(block))
		}
	})

	silent := keep(must(net.Listen("tcp", "127.0.0.1:0"))).Addr().String()
	park("request", facts{"kind": "tcp", "name": silent}, func() {
		must((&http.Client{Transport: &http.Transport{}}).Get("http://" + silent))
	})
	park("accept", facts{"kind": "listener", "port": port}, func() { must(listener.Accept()) })
	datagrams := must(net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	park("datagram", facts{"kind": "udp", "name": datagrams.LocalAddr().String()}, read(datagrams))

	path := filepath.Join(os.Args[1], "a socket")
	local := keep(must(net.Listen("unix", path)))
	keep(must(net.Dial("unix", path)))
	park("unix socket", facts{"kind": "unix_socket", "name": path}, read(must(local.Accept())))
}

// handlers parks HTTP handlers, of which only one has hijacked its connection and has it read.
func handlers() {
	for _, name := range []string{"plain handler", "hijacker with no reader", "hijacker"} {
		name, started := name, make(chan int)
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		handle := func(w http.ResponseWriter, _ *http.Request) {
			if name != "plain handler" {
				conn, _, err := w.(http.Hijacker).Hijack()
				check(err)
				keep(conn)
				if name == "hijacker" {
					go func() { _, _ = conn.Read(make([]byte, 1)) }()
				}
			}
			never := keep(make(chan int))
			started <- ownID()
			<-never
		}
		go func() { check(http.Serve(listener, http.HandlerFunc(handle))) }()
		client := keep(must(net.Dial("tcp", listener.Addr().String())))
		must(client.Write([]byte("GET / HTTP/1.1\r\nHost: known\r\n\r\n")))
		expect(name, facts{"hijacked": name == "hijacker"}, <-started)
	}
}

func files(folder string) {
	reader, writer, err := os.Pipe()
	check(err)
	keep(writer)
	park("pipe", facts{"kind": "pipe", "alarm": "never"}, func() { must(reader.Read(make([]byte, 1))) })

	var blocking [2]int
	check(syscall.Pipe2(blocking[:], syscall.O_CLOEXEC))
	park("blocking pipe", facts{"kind": "pipe"}, func() { must(syscall.Read(blocking[0], make([]byte, 1))) })

	fifo := filepath.Join(folder, "fifo")
	check(syscall.Mkfifo(fifo, 0o600))
	park("opening a FIFO", facts{"kind": "fifo", "name": fifo}, func() { must(os.Open(fifo)) })

	locked := filepath.Join(folder, "locked")
	check(syscall.Flock(int(keep(must(os.Create(locked))).Fd()), syscall.LOCK_EX))
	second := keep(must(os.Open(locked)))
	park("file lock", facts{"kind": "file", "name": locked}, func() { check(syscall.Flock(int(second.Fd()), syscall.LOCK_EX)) })
}
