package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/test/process"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
)

// supervise keeps a program running as a kubelet would: it starts one that is not running, if the file that it needs exists.
// The function that it gives ends the program, and so does the loss of the cluster.
func (c *Cluster) supervise(name string, spec process.Spec, needs string) (stop func()) {
	ctx, cancel := context.WithCancel(c.life)
	done := make(chan struct{})
	c.supervisors.Go(func() {
		defer close(done)
		for tick := time.Tick(200 * time.Millisecond); ctx.Err() == nil; <-tick {
			if _, err := os.Stat(needs); err != nil {
				continue
			}
			if earlier := c.Process(name); earlier == nil || earlier.Exited() {
				if err := c.Replace(name, spec); err != nil {
					log.Log.Error(err, "A program cannot be started", "name", name)
					continue
				}
			}
			running := c.Process(name)
			select {
			case <-running.Done():
			case <-ctx.Done():
				running.Kill()
			}
		}
	})
	return func() {
		cancel()
		<-done
	}
}

func (s *Sandbox) buildConfine(ctx context.Context) (string, error) {
	s.building.Lock()
	defer s.building.Unlock()
	helper := filepath.Join(s.Dir, "confine")
	_, err := os.Stat(helper)
	if err != nil {
		_, err = programs.Go(ctx, programs.Root(), "build", "-o", helper, "./test/cmd/confine")
	}
	return helper, err
}

// confined changes a program whose listeners have no address flag, so that it runs in a network namespace that has
// only loopback. It still serves, and reaches, these ports of the machine's loopback.
func (c *Cluster) confined(ctx context.Context, spec process.Spec, serves, reaches []string) (process.Spec, error) {
	helper, err := c.sandbox.buildConfine(ctx)
	if err != nil {
		return spec, err
	}
	sockets, err := os.MkdirTemp(c.Dir, "sockets-")
	flags := []string{"-dir=" + sockets}
	for _, port := range serves {
		flags = append(flags, "-serves="+port)
	}
	for _, port := range reaches {
		flags = append(flags, "-reaches="+port)
	}
	spec.Path, spec.Args = helper, slices.Concat(flags, []string{spec.Path}, spec.Args)
	return spec, err
}
