// Package agent is the managed cluster's server. It finds the orphans of the workloads on its roster and reports
// them. It changes no workload's object.
package agent

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"open-cluster-management.io/addon-framework/pkg/lease"
	"sigs.k8s.io/controller-runtime/pkg/log"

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
	discovery  rest.Interface
	metadata   metadata.Interface
	dynamic    dynamic.Interface
	extraKinds []schema.GroupResource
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

	return withHub(ctx, options, func(ctx context.Context, hub *rest.Config) error {
		r, err := newReporter(cluster, hub, options.ClusterName, func(problem error) { blindness.Store(&problem) })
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
	return &local{kube, kube.Discovery().RESTClient(), metadataClient, dynamicClient, extraKinds}, nil
}

// keepLease renews the Lease by which the hub knows that the agent is alive. It makes the Lease itself, with an
// owner, because the framework's would stay behind when the add-on is disabled.
func (c *local) keepLease(ctx context.Context, namespace string) {
	for {
		err := c.createLease(ctx, namespace)
		if err == nil || apierrors.IsAlreadyExists(err) {
			break
		}
		log.FromContext(ctx).Error(err, "Creating the Lease")
		if !sleep(ctx, maxBackOff/5) {
			return
		}
	}
	lease.NewLeaseUpdater(c.kube, v1alpha1.AddOnName, namespace).Start(ctx)
}

func (c *local) createLease(ctx context.Context, namespace string) error {
	account, err := c.kube.CoreV1().ServiceAccounts(namespace).Get(ctx, serviceAccount, metav1.GetOptions{})
	if err != nil {
		return err
	}
	_, err = c.kube.CoordinationV1().Leases(namespace).Create(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{
		Name:            v1alpha1.AddOnName,
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "ServiceAccount", Name: account.Name, UID: account.UID}},
	}}, metav1.CreateOptions{})
	return err
}
