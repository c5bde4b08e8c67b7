package agent

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

func TestTheLeaseAlwaysHasARenewTime(t *testing.T) {
	for name, present := range map[string]runtime.Object{
		"a new one":            &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "agent", Name: "failover-cleanup-agent"}},
		"one that has no time": &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: "agent", Name: v1alpha1.AddOnName}},
	} {
		cluster := fake.NewClientset(present)
		if err := renewLease(t.Context(), cluster, "agent"); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got, err := cluster.CoordinationV1().Leases("agent").Get(t.Context(), v1alpha1.AddOnName, metav1.GetOptions{})
		if err != nil || got.Spec.RenewTime == nil {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestTheLeaseIsRenewedOnlyWhileTheHubIsReached(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := fake.NewSimpleClientset(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "agent", Name: "failover-cleanup-agent"}})
		var cutOff atomic.Bool
		go keepLease(t.Context(), cluster, "agent", func(ctx context.Context) error {
			if cutOff.Load() {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		for _, isCutOff := range []bool{false, true, false} {
			cutOff.Store(isCutOff)
			time.Sleep(6*time.Minute + time.Second)
			lease, err := cluster.CoordinationV1().Leases("agent").Get(t.Context(), v1alpha1.AddOnName, metav1.GetOptions{})
			if err != nil || time.Since(lease.Spec.RenewTime.Time) > 5*leasePeriod != isCutOff {
				t.Fatalf("with the hub cut off %t, the Lease is %v, %v", isCutOff, lease, err)
			}
		}
	})
}
