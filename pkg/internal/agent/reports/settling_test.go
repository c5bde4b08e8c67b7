package reports

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
)

func TestADeliveredCopyIsReportedOnceItCannotBeAnOrdinaryFailover(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*orphans.Finding)
		hidden bool
	}{
		"it has just departed":      {func(*orphans.Finding) {}, true},
		"its Subscription has gone": {func(f *orphans.Finding) { f.Inventory.Deployer = nil }, true},
		"OCM counts to evict it":    {func(f *orphans.Finding) { f.Inventory.Deployer.EvictionStart = &metav1.Time{} }, false},
		"its clean-up is open":      {func(f *orphans.Finding) { f.Listed.Pinned = true }, false},
		"no work delivers its kind": {func(f *orphans.Finding) { f.Listed.Kind = v1alpha1.KindApplicationSet }, false},
	} {
		f := orphans.Finding{Inventory: v1alpha1.Inventory{Deployer: &v1alpha1.Deployer{}}, Report: report.Report{State: report.Orphaned}}
		f.Listed.ID, f.Listed.Kind = "id", v1alpha1.KindSubscription
		c.change(&f)
		now, first, second := time.Now(), settling{}, settling{}
		if hidden := (settling{}).hides(f, now, first); hidden != c.hidden {
			t.Errorf("%s: hidden at first: %t", name, hidden)
		}
		if first.hides(f, now.Add(settleTime), second) || second.hides(f, now.Add(2*settleTime), settling{}) {
			t.Errorf("%s: still hidden after %s", name, settleTime)
		}
	}
}

func TestALocalApplicationThatIsBeingDeletedIsReportedOnceItIsStuck(t *testing.T) {
	f := orphans.Finding{Inventory: v1alpha1.Inventory{Deployer: &v1alpha1.Deployer{Terminating: true}}, Report: report.Report{State: report.Orphaned}}
	f.Listed.Kind = v1alpha1.KindPullApplicationSet
	now := time.Now()
	if since := (settling{"": now}); !since.hides(f, now.Add(stuckAfter-time.Second), settling{}) || since.hides(f, now.Add(stuckAfter), settling{}) {
		t.Errorf("it is not reported after just %s", stuckAfter)
	}
}
