package agent

import (
	"context"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"open-cluster-management.io/addon-framework/pkg/lease"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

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
