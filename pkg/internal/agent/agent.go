// Package agent is the managed cluster's server. It finds the orphans of the workloads on its roster and reports
// them, and answers the manager's questions. It deletes only by order, with a right that is lent for that.
package agent

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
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

const serviceAccount = v1alpha1.AddOnName + "-agent"

// local is the agent's own cluster.
type local struct {
	kube       kubernetes.Interface
	metadata   metadata.Interface
	dynamic    dynamic.Interface
	extraKinds []schema.GroupResource
}

// agent is what outlasts a session with a hub.
type agent struct {
	// wake asks the session for a pass.
	wake     signal
	lookout  *lookout
	executor *executor
	setBlind func(error)
}

func newAgent(ctx context.Context, from *local, setBlind func(error)) *agent {
	a := &agent{wake: newSignal(), lookout: &lookout{local: from, life: ctx}, setBlind: setBlind}
	a.executor = &executor{lookout: a.lookout, clock: clock.RealClock{}, wake: newSignal(), progressed: a.wake.send, orders: map[orderKey]*job{}}
	a.lookout.changed = func() {
		a.wake.send()
		a.executor.wake.send()
	}
	return a
}

// Run serves until ctx ends.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	cluster, err := connect(config, options.ExtraKinds)
	if err != nil {
		return fmt.Errorf("connecting to the cluster: %w", err)
	}
	var blindness atomic.Pointer[error]
	blindness.Store(&errSyncing)
	stop, err := health.Serve(options.HealthAddress, func() error { return *blindness.Load() })
	if err != nil {
		return err
	}
	defer stop()
	go cluster.keepLease(ctx, options.Namespace)
	a := newAgent(ctx, cluster, func(problem error) { blindness.Store(&problem) })
	go a.executor.run(ctx)

	return withHub(ctx, options, func(ctx context.Context, hub *rest.Config) error {
		r, err := newReporter(a, hub, options.ClusterName)
		if err == nil {
			r.run(ctx)
		}
		return err
	})
}

func connect(config *rest.Config, extraKinds []schema.GroupResource) (*local, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst = 200, 400
	// A configured proxy is the way to the hub, not to this cluster.
	config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	kube, kubeErr := kubernetes.NewForConfig(config)
	metadataClient, metadataErr := metadata.NewForConfig(config)
	dynamicClient, dynamicErr := dynamic.NewForConfig(config)
	if err := errors.Join(kubeErr, metadataErr, dynamicErr); err != nil {
		return nil, err
	}
	return &local{kube: kube, metadata: metadataClient, dynamic: dynamicClient, extraKinds: extraKinds}, nil
}
