// Package process starts the sandbox's programs so that none outlives it.
package process

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// Spec says what to run.
type Spec struct {
	Path string
	Args []string
	// Env is the whole environment but for PATH, so that no proxy or kubeconfig of the user's leaks in.
	Env []string
	Log string
}

// Process is a running program, in a process group of its own.
type Process struct {
	Spec
	pid  int
	done chan struct{}
}

// Start runs a program, and appends its output to its log.
func Start(spec Spec) (*Process, error) {
	log, err := os.OpenFile(spec.Log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.CommandContext(context.Background(), spec.Path, spec.Args...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, spec.Env...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, attributes()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{Spec: spec, pid: cmd.Process.Pid, done: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.done)
	}()
	return p, nil
}

// PID gives the process id.
func (p *Process) PID() int { return p.pid }

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Signal signals the process and its children.
func (p *Process) Signal(signal syscall.Signal) {
	if !p.Exited() {
		_ = syscall.Kill(-p.pid, signal)
	}
}

// Kill ends the process as a crash would.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.done
}

// Stop asks the process to end, and kills it if it does not.
func (p *Process) Stop() {
	p.Signal(syscall.SIGTERM)
	select {
	case <-p.done:
	case <-time.After(10 * time.Second):
		p.Kill()
	}
}

// Tail gives the end of the log.
func (p *Process) Tail() string {
	data, _ := os.ReadFile(p.Log)
	return string(data[max(0, len(data)-2000):])
}

var (
	portMutex sync.Mutex
	// Ports are taken from below the range that the kernel hands to clients, so that a stopped server gets its own back.
	nextPort = 10000 + os.Getpid()*131%20000
	// reservations has a listener on the first port of each block that this process takes ports from. That keeps another
	// sandbox from taking one before its program has started, or while it is stopped.
	reservations = map[int]net.Listener{}
)

const portsInBlock = 100

func listen(port int) (net.Listener, error) {
	return new(net.ListenConfig).Listen(context.Background(), "tcp", fmt.Sprintf("127.0.0.1:%d", port))
}

func reserveBlockOf(port int) bool {
	first := port - port%portsInBlock
	if reservations[first] == nil {
		reservations[first], _ = listen(first)
	}
	return reservations[first] != nil
}

// FreePort gives a loopback port that nothing listens on.
func FreePort() string {
	portMutex.Lock()
	defer portMutex.Unlock()
	for {
		nextPort = 10000 + (nextPort-9999)%22000
		if !reserveBlockOf(nextPort) {
			continue
		}
		if listener, err := listen(nextPort); err == nil && listener.Close() == nil {
			return strconv.Itoa(nextPort)
		}
	}
}

// FreeAddress gives a FreePort with its host.
func FreeAddress() string { return "127.0.0.1:" + FreePort() }

// CPUTime gives the time that a process's threads have run. It needs Linux.
func CPUTime(pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		var ran time.Duration
		data, _ := os.ReadFile(thread)
		_, _ = fmt.Sscan(string(data), &ran)
		total += ran
	}
	return total
}
