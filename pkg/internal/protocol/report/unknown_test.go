package report

import (
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
)

func TestWhatCouldGoUnseenIsNeverCleanOrReady(t *testing.T) {
	for reason, seen := range map[string]Cluster{
		WorkloadUnknown: {Underived: []roster.Gap{{DRPC: "shop/shop", Message: "its DRPolicy was not found"}}},
		KindUnreadable:  {Unseen: "The agent cannot read Database.example.com."},
		RosterMissing:   {Blind: "There is no roster.", BlindReason: RosterMissing},
	} {
		conditions, _ := Merge(nil, seen, time.Time{})
		found := meta.FindStatusCondition(conditions, OrphansFound)
		if found.Status != metav1.ConditionUnknown || found.Reason != reason || !meta.IsStatusConditionTrue(conditions, Degraded) || seen.Problem() == nil {
			t.Errorf("%s gave %+v", reason, conditions)
		}
	}
	if err := (Cluster{}).Problem(); err != nil {
		t.Error(err)
	}
}

func TestAnAgentsPluralCountsOnlyForACustomKindAndAPlainName(t *testing.T) {
	for _, row := range []struct {
		kind, resource string
		taken          bool
	}{
		{"Mouse.example.com", "mice", true},
		{"Mouse.example.com", "*", false},
		{"Mouse.example.com", "mice/exec", false},
		{"ConfigMap", "secrets", false},
		{"Deployment.apps", "daemonsets", false},
	} {
		of := schema.ParseGroupKind(row.kind)
		conditions, _ := Merge(nil, Cluster{Resources: map[schema.GroupKind]string{of: row.resource}}, time.Time{})
		if got := PluralsIn(conditions).Of(of); slices.Contains(got, row.resource) != row.taken {
			t.Errorf("%+v gave %v", row, got)
		}
		if left, _ := Merge(conditions, Cluster{}, time.Time{}); PluralsIn(left) != "" {
			t.Errorf("%s outlasts its kind", row.resource)
		}
	}
}
