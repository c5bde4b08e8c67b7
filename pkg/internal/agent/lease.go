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
	"open-cluster-management.io/addon-framework/pkg/lease"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

const (
	// leaseSeconds is how often the framework renews a Lease.
	leaseSeconds = 60
	leaseRetry   = 2 * time.Second
)

// keepLease renews the Lease by which the hub knows that the agent is alive. It makes the Lease itself, with an
// owner, because the framework's would stay behind when the add-on is disabled.
func keepLease(ctx context.Context, cluster kubernetes.Interface, namespace string) {
	err := wait.PollUntilContextCancel(ctx, leaseRetry, true, func(ctx context.Context) (bool, error) {
		err := ensureLease(ctx, cluster, namespace)
		if err != nil {
			log.FromContext(ctx).Error(err, "Creating the Lease")
		}
		return err == nil, nil
	})
	if err == nil {
		lease.NewLeaseUpdater(cluster, v1alpha1.AddOnName, namespace).Start(ctx)
	}
}

// ensureLease never leaves a Lease without a renewTime, on which the klusterlet's lease controller panics.
func ensureLease(ctx context.Context, cluster kubernetes.Interface, namespace string) error {
	leases := cluster.CoordinationV1().Leases(namespace)
	spec := coordinationv1.LeaseSpec{LeaseDurationSeconds: ptr.To[int32](leaseSeconds), RenewTime: ptr.To(metav1.NowMicro())}
	found, err := leases.Get(ctx, v1alpha1.AddOnName, metav1.GetOptions{})
	if err == nil && found.Spec.RenewTime == nil {
		found.Spec = spec
		_, err = leases.Update(ctx, found, metav1.UpdateOptions{})
	}
	if !apierrors.IsNotFound(err) {
		return err
	}
	account, err := cluster.CoreV1().ServiceAccounts(namespace).Get(ctx, serviceAccount, metav1.GetOptions{})
	if err != nil {
		return err
	}
	_, err = leases.Create(ctx, &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{
			Name:            v1alpha1.AddOnName,
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "ServiceAccount", Name: account.Name, UID: account.UID}},
		},
		Spec: spec,
	}, metav1.CreateOptions{})
	return err
}
