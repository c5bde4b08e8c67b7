package standin

import (
	"cmp"
	"context"
	"errors"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// leasePoll is 30 s in OCM. It is shorter here to keep the tests fast, and still has Available come after the agent's first report.
const leasePoll = 2 * time.Second

var errNoRenewTime = errors.New("an add-on's Lease has no renewTime, on which OCM's lease controller panics")

// pollLeases does not watch them, and neither does OCM.
func (r Registration) pollLeases(ctx context.Context) {
	for tick := time.Tick(leasePoll); ctx.Err() == nil; <-tick {
		var addOns addonv1alpha1.ManagedClusterAddOnList
		err := r.Hub.Cache.List(ctx, &addOns, client.InNamespace(r.Name))
		for _, addOn := range addOns.Items {
			err = errors.Join(err, r.checkLease(ctx, &addOn))
		}
		if err != nil && ctx.Err() == nil {
			log.Log.Error(err, "Polling Leases", "cluster", r.Name)
		}
		if errors.Is(err, errNoRenewTime) {
			return
		}
	}
}

func (r Registration) checkLease(ctx context.Context, addOn *addonv1alpha1.ManagedClusterAddOn) error {
	available := metav1.Condition{Type: addonv1alpha1.ManagedClusterAddOnConditionAvailable}
	var lease coordinationv1.Lease
	switch err := r.Cluster.Get(ctx, key{Namespace: cmp.Or(addOn.Status.Namespace, "open-cluster-management-agent-addon"), Name: addOn.Name}, &lease); {
	case apierrors.IsNotFound(err):
		available.Status, available.Reason = metav1.ConditionUnknown, "ManagedClusterAddOnLeaseNotFound"
	case err != nil:
		return err
	case lease.Spec.RenewTime == nil:
		return errNoRenewTime
	case time.Since(lease.Spec.RenewTime.Time) < 5*time.Minute:
		available.Status, available.Reason = metav1.ConditionTrue, "ManagedClusterAddOnLeaseUpdated"
	default:
		available.Status, available.Reason = metav1.ConditionFalse, "ManagedClusterAddOnLeaseUpdateStopped"
	}
	if meta.SetStatusCondition(&addOn.Status.Conditions, available) {
		return r.Hub.Status().Update(ctx, addOn)
	}
	return nil
}
