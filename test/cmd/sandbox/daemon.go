package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

func file(name string) string { return filepath.Join(programs.Root(), ".sandbox", name) }

// running gives the id of the process that serves the sandbox. That holds a lock on its pid file, so an id that
// has been reused is never taken for it.
func running() (pid int, ok bool) {
	lock, err := os.Open(file("pid"))
	if err != nil {
		return 0, false
	}
	defer func() { _ = lock.Close() }()
	if syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil {
		return 0, false
	}
	_, err = fmt.Fscan(lock, &pid)
	return pid, err == nil
}

// up starts serve in the background, and returns when the sandbox is ready.
func up(ctx context.Context) error {
	if _, ok := running(); ok {
		return errors.New("the sandbox is already up; `make sandbox-down` ends it")
	}
	self, err := os.Executable()
	if err = errors.Join(err, build(ctx), os.RemoveAll(file("")), os.MkdirAll(file(""), 0o750)); err != nil {
		return err
	}
	log, err := os.Create(file("sandbox.log"))
	if err != nil {
		return err
	}
	fmt.Println("Starting the hub, east and west, which takes about a minute…")
	cmd := exec.CommandContext(context.WithoutCancel(ctx), self, "serve")
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for tick := time.Tick(100 * time.Millisecond); ; <-tick {
		if _, err := os.Stat(file("ready")); err == nil {
			return announce(ctx)
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), cmd.Process.Signal(syscall.SIGTERM), <-ended)
		case err := <-ended:
			output, _ := os.ReadFile(log.Name())
			return fmt.Errorf("the sandbox did not start (%w):\n%s", err, output)
		default:
		}
	}
}

func announce(ctx context.Context) error {
	kubectl, err := programs.Kubectl.Path(ctx)
	if err == nil {
		err = os.Symlink(kubectl, file("kubectl"))
	}
	fmt.Print(`The sandbox is up, with the add-on enabled on east and west. Try:

  export KUBECONFIG=.sandbox/hub.kubeconfig:.sandbox/east.kubeconfig:.sandbox/west.kubeconfig
  .sandbox/kubectl get managedclusteraddons -A
  bin/failover-cleanup status

Logs are in .sandbox/. End it with "make sandbox-down".
`)
	return err
}

func serve(ctx context.Context) error {
	lock, err := os.Create(file("pid"))
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	_, err = lock.WriteString(strconv.Itoa(os.Getpid()))
	if err = errors.Join(err, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX)); err != nil {
		return err
	}
	s, err := sandbox.Start(ctx, file(""), sandbox.Options{Renderers: true})
	if err != nil {
		return err
	}
	defer s.Stop()
	ready := scenario.Play(ctx, func(t scenario.T) {
		f := scenario.Fleet{T: t, Sandbox: s}
		f.Use(sandbox.PullModel, sandbox.Subscriptions, sandbox.Snapshots)
		f.Must(os.WriteFile(file("repositories"), []byte(s.Repositories+"\n"), 0o600))
		f.Enable(s.East, s.West)
		f.Must(errors.Join(s.StartPropagator(ctx), s.StartGovernance(ctx, s.East), s.StartGovernance(ctx, s.West), os.WriteFile(file("ready"), nil, 0o600)))
	})
	if !ready {
		return errors.New("the add-on did not come up")
	}
	<-ctx.Done()
	return nil
}

func down(ctx context.Context) error {
	pid, ok := running()
	if !ok {
		fmt.Println("The sandbox is not up.")
		return nil
	}
	if err := syscall.Kill(pid, syscall.SIGTERM); err != nil {
		return err
	}
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		_, ok := running()
		return !ok, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for process %d to end: %w", pid, err)
	}
	return os.RemoveAll(file(""))
}
