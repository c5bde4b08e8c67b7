package agent

import (
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

func TestTheLeaseAlwaysHasARenewTime(t *testing.T) {
	for name, present := range map[string]runtime.Object{
		"a new one":            &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "agent", Name: serviceAccount}},
		"one that has no time": &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: "agent", Name: v1alpha1.AddOnName}},
	} {
		cluster := fake.NewClientset(present)
		if err := ensureLease(t.Context(), cluster, "agent"); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got, err := cluster.CoordinationV1().Leases("agent").Get(t.Context(), v1alpha1.AddOnName, metav1.GetOptions{})
		if err != nil || got.Spec.RenewTime == nil {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}
