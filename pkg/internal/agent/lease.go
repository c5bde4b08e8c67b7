package agent

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/cache"
)

const (
	// leasePeriod is how often OCM expects a Lease to be renewed. It takes one for stale after five periods.
	leasePeriod = time.Minute
	leaseRetry  = 3 * time.Second
)

// keepLease renews the Lease by which the hub knows that the agent is alive, but only while the agent reaches the hub.
// The klusterlet has a connection of its own, and would go on calling an agent Available whose report is stale.
func keepLease(ctx context.Context, cluster kubernetes.Interface, namespace string, reachHub func(context.Context) error) {
	var pause time.Duration
	_ = wait.DelayFunc(func() time.Duration { return pause }).Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		attempt, cancel := context.WithTimeout(ctx, leasePeriod/4)
		defer cancel()
		err := reachHub(attempt)
		if err == nil {
			err = renewLease(attempt, cluster, namespace)
		}
		if err != nil && pause != leaseRetry && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Not renewing the Lease until this is mended")
		}
		if pause = leasePeriod; err != nil {
			pause = leaseRetry
		}
		return false, nil
	})
}

// renewLease never leaves a Lease without a renewTime, on which the klusterlet's lease controller panics. It makes one
// with an owner, where addon-framework's would stay behind when the add-on is disabled.
func renewLease(ctx context.Context, cluster kubernetes.Interface, namespace string) error {
	leases := cluster.CoordinationV1().Leases(namespace)
	spec := coordinationv1.LeaseSpec{LeaseDurationSeconds: ptr.To(int32(leasePeriod / time.Second)), RenewTime: ptr.To(metav1.NowMicro())}
	found, err := leases.Get(ctx, v1alpha1.AddOnName, metav1.GetOptions{})
	if err == nil {
		found.Spec = spec
		_, err = leases.Update(ctx, found, metav1.UpdateOptions{})
	}
	if !apierrors.IsNotFound(err) {
		return err
	}
	owners, err := cache.AgentAsOwner(ctx, cluster.CoreV1(), namespace)
	if err == nil {
		lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.AddOnName, OwnerReferences: owners}, Spec: spec}
		_, err = leases.Create(ctx, lease, metav1.CreateOptions{})
	}
	return err
}
