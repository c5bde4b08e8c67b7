// Package agent is the managed cluster's server. It finds the orphans of the workloads on its roster and reports
// them, and answers the manager's questions. It deletes only by order, with a right that is lent for that.
package agent

import (
	"context"
	"fmt"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/cache"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/orders"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/wake"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/health"
)

// Options are the agent's flags.
type Options struct {
	ClusterName   string
	Namespace     string
	HubKubeconfig string
	// ProxyCA is PEM that the hub connection trusts besides the hub's own CA.
	ProxyCA       string
	ExtraKinds    []schema.GroupResource
	HealthAddress string
}

// agent is what outlasts a session with a hub.
type agent struct {
	// wake asks the session for a pass.
	wake     wake.Signal
	clients  *cache.Clients
	cache    *cache.Cache
	executor *orders.Executor
	// setProblem says why the agent is not ready, or with nil that it is.
	setProblem func(error)
}

func newAgent(ctx context.Context, clients *cache.Clients, namespace string, setProblem func(error)) *agent {
	a := &agent{wake: wake.New(), clients: clients, setProblem: setProblem}
	a.cache = cache.New(ctx, clients, func() {
		a.wake.Send()
		a.executor.Wake()
	})
	a.executor = orders.NewExecutor(clients, a.cache, namespace, a.wake.Send)
	return a
}

// Run serves until ctx ends.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	cluster, err := cache.Connect(config, options.ExtraKinds)
	if err != nil {
		return fmt.Errorf("connecting to the cluster: %w", err)
	}
	var notReady atomic.Pointer[error]
	notReady.Store(&cache.ErrSyncing)
	stop, err := health.Serve(options.HealthAddress, func() error { return *notReady.Load() })
	if err != nil {
		return err
	}
	defer stop()
	a := newAgent(ctx, cluster, options.Namespace, func(problem error) { notReady.Store(&problem) })
	go a.executor.Run(ctx)

	return withHub(ctx, options, func(ctx context.Context, hub *rest.Config) error {
		s, err := newSession(a, hub, options.ClusterName)
		if err == nil {
			go keepLease(ctx, cluster.Kube, options.Namespace, s.reachHub)
			s.run(ctx)
		}
		return err
	})
}
