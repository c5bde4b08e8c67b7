// Package sandbox runs a hub and the clusters east and west as local processes on loopback, with the add-on
// installed from manifests/. The demo, the end-to-end tests and the benchmarks all use it.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr/funcr"
	"golang.org/x/sync/errgroup"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/test/audit"
	"github.com/failover-cleanup/failover-cleanup/test/process"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// Sandbox is the running fleet.
type Sandbox struct {
	Dir             string
	Hub, East, West *Cluster
	// Repositories is the address that serves the folders git/ and charts/ of Dir.
	Repositories string
	// Audit follows the deletions on every cluster.
	Audit *audit.Audit

	options Options
	life    context.Context
	end     context.CancelFunc
	binary  atomic.Pointer[string]
	etcd    *process.Process
	etcdURL string
	// argoCD is the folder of ARGOCD_ASSETS, if that is set.
	argoCD string
	hubs   int
	ocm    ocm
	ramen  ramen
	// building is held while a helper is built.
	building sync.Mutex
	// parts has each *Part that has been started.
	parts sync.Map
	// extra are clusters that a test started.
	extra []*Cluster
}

// Start builds what is missing, and starts the fleet in dir. The add-on is installed, and enabled nowhere.
func Start(ctx context.Context, dir string, options Options) (_ *Sandbox, err error) {
	s := &Sandbox{Dir: dir, Audit: audit.New(), options: options}
	s.life, s.end = context.WithCancel(context.WithoutCancel(ctx))
	defer func() {
		if err != nil {
			s.Stop()
		}
	}()
	if err := s.prepare(ctx); err != nil {
		return nil, err
	}
	var eastErr, westErr error
	s.East, eastErr = s.newCluster("east", "east")
	s.West, westErr = s.newCluster("west", "west")
	if err := errors.Join(eastErr, westErr); err != nil {
		return nil, err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.StartHub(groupCtx) })
	group.Go(func() error { return s.East.Start(groupCtx) })
	group.Go(func() error { return s.West.Start(groupCtx) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var joins errgroup.Group
	joins.Go(func() error { return s.Join(ctx, s.East) })
	joins.Go(func() error { return s.Join(ctx, s.West) })
	if err := joins.Wait(); err != nil {
		return nil, err
	}
	return s, nil
}

// logging sends the stand-ins' log, of which a process has only one, to its first sandbox.
var logging sync.Once

func (s *Sandbox) prepare(ctx context.Context) (err error) {
	// A wrong folder is told before minutes of building.
	var argoCDErr error
	s.ocm, err = chooseOCM()
	s.argoCD, argoCDErr = argoCDAssets.find()
	if err := errors.Join(err, argoCDErr, os.MkdirAll(s.Dir, 0o750), s.prepareRamen()); err != nil {
		return err
	}
	if err := programs.Build(ctx, programs.Core...); err != nil {
		return err
	}
	if err := errors.Join(s.serveRepositories(), s.linkRenderers(ctx)); err != nil {
		return err
	}
	build := programs.Product
	if s.options.RaceDetector {
		build = programs.ProductWithRaceDetector
	}
	binary, err := build(ctx, s.Dir)
	if err != nil {
		return err
	}
	s.UseBinary(binary)
	standinLog, err := os.Create(filepath.Join(s.Dir, "standins.log"))
	if err != nil {
		return err
	}
	logger := funcr.New(func(prefix, args string) { _, _ = fmt.Fprintln(standinLog, prefix, args) }, funcr.Options{LogTimestamp: true})
	logging.Do(func() {
		log.SetLogger(logger)
		klog.SetLogger(logger)
	})

	etcd, err := programs.Etcd.Path(ctx)
	if err != nil {
		return err
	}
	s.etcdURL = "http://" + process.FreeAddress()
	s.etcd, err = process.Start(process.Spec{Path: etcd, Log: filepath.Join(s.Dir, "etcd.log"), Args: []string{
		"--data-dir=" + filepath.Join(s.Dir, "etcd"), "--listen-client-urls=" + s.etcdURL, "--advertise-client-urls=" + s.etcdURL,
		"--listen-peer-urls=http://" + process.FreeAddress(), "--unsafe-no-fsync", "--log-level=error", "--quota-backend-bytes=8000000000",
	}})
	return err
}

// Binary gives the program that stands for the add-on's image.
func (s *Sandbox) Binary() string { return *s.binary.Load() }

// UseBinary has new pods run another build.
func (s *Sandbox) UseBinary(path string) { s.binary.Store(&path) }

// Stop ends every process.
func (s *Sandbox) Stop() {
	s.end()
	for _, cluster := range append([]*Cluster{s.Hub, s.East, s.West}, s.extra...) {
		if cluster != nil {
			cluster.Lose()
		}
	}
	if s.etcd != nil {
		s.etcd.Kill()
	}
}

// StartBare starts one more API server, with no CRDs and no controllers.
func (s *Sandbox) StartBare(ctx context.Context, name string) (cluster *Cluster, stop func(), err error) {
	if cluster, err = s.newCluster(name, fmt.Sprint(name, "-", len(s.extra))); err != nil {
		return nil, nil, err
	}
	s.extra = append(s.extra, cluster)
	return cluster, cluster.Lose, cluster.startAPIServer(ctx)
}

// Namespace is the YAML of a Namespace.
func Namespace(name string) string {
	return "\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}\n"
}

// Join connects a running cluster to the present hub.
func (s *Sandbox) Join(ctx context.Context, c *Cluster) error {
	c.unlink()
	c.link, c.unlink = context.WithCancel(c.life)
	context.AfterFunc(s.Hub.life, c.unlink)
	if err := s.ocm.join(ctx, s.Hub, c); err != nil {
		return err
	}
	s.joinRamen(c)
	return s.eachPart(func(part *Part) error { return part.join(ctx, s.Hub, c) })
}

// BringBack starts a lost cluster again, and has it join the present hub.
func (s *Sandbox) BringBack(ctx context.Context, c *Cluster) error {
	if err := c.Start(ctx); err != nil {
		return err
	}
	return s.Join(ctx, c)
}

// Leave cuts a cluster off from its peer's storage and from the hub, and marks it there as the hub would after five minutes.
func (s *Sandbox) Leave(ctx context.Context, c *Cluster) error {
	s.ramen.storage.Disconnect(c.Name)
	if c.unlink(); c.stopKlusterlet != nil {
		c.stopKlusterlet()
		c.stopKlusterlet = nil
	}
	return standin.SetAvailable(ctx, s.Hub.API, c.Name, false)
}

// Temporary runs a function in a sandbox of its own. It keeps the logs only if the function fails.
func Temporary(ctx context.Context, options Options, run func(*Sandbox) (ok bool)) error {
	s, finish, err := StartTemporary(ctx, options)
	if err != nil {
		return err
	}
	return finish(run(s))
}

// StartTemporary starts a sandbox in a folder of its own. finish stops it, and keeps the logs unless all was ok.
func StartTemporary(ctx context.Context, options Options) (s *Sandbox, finish func(ok bool) error, err error) {
	dir, err := os.MkdirTemp("", "failover-cleanup-")
	if err != nil {
		return nil, nil, err
	}
	tidy := func(err error) error {
		// An empty folder has no logs to point to.
		if err != nil && os.Remove(dir) == nil {
			return err
		}
		if err != nil && ctx.Err() == nil {
			return errors.Join(fmt.Errorf("%w; the logs are in %s", err, dir), os.RemoveAll(filepath.Join(dir, "etcd")))
		}
		return errors.Join(ctx.Err(), os.RemoveAll(dir))
	}
	if s, err = Start(ctx, dir, options); err != nil {
		return nil, nil, tidy(err)
	}
	return s, func(ok bool) error {
		if s.Stop(); !ok {
			return tidy(errors.New("not all went as expected"))
		}
		return tidy(nil)
	}, nil
}
