package roster

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

const id = "0123456789abcdef"

// movingCache has a clean-up that is Cleaned, and a report that changes when that is first looked at.
type movingCache struct{ now, next report.State }

func (c *movingCache) Get(metav1.Object, string, string) metav1.Object {
	addOn := &ocm.AddOn{}
	addOn.Status.Conditions = report.Report{State: c.now}.Conditions(id)
	return addOn
}

func (c *movingCache) Find(kind metav1.Object, _ string) []metav1.Object {
	if _, isCleanup := kind.(*v1alpha1.FailoverCleanup); !isCleanup {
		return nil
	}
	c.now = c.next
	return []metav1.Object{&v1alpha1.FailoverCleanup{Status: v1alpha1.FailoverCleanupStatus{Phase: v1alpha1.PhaseCleaned}}}
}

func TestACleanUpThatEndsDuringAPassIsFollowedOnlyIfTheCopyIsBack(t *testing.T) {
	for state, want := range map[report.State]int{report.Gone: 0, report.Orphaned: 1} {
		view := index.View{Store: &movingCache{now: report.Orphaned, next: state}}
		if _, unopened := observe(view, "east", []candidate{{entry: roster.Listed{ID: id}, departed: true}}, true); len(unopened) != want {
			t.Errorf("with the report at %v, %d clean-ups would be opened, want %d", state, len(unopened), want)
		}
	}
}
