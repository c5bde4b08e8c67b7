package reports

import (
	"slices"
	"time"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
)

// settleTime is how long the work agent and the tool behind it get to remove a copy by themselves.
const settleTime = 30 * time.Second

// stuckAfter is how long the tool then gets for a deletion that it has begun, which waits for the pods and for Ramen.
const stuckAfter = 3 * settleTime

// settling keeps an ordinary failover out of the report. In one, a copy that a ManifestWork delivered outlasts the
// hub's decision by a moment. It holds when each such copy was first seen, by its workload's id.
type settling map[string]time.Time

// hides reports whether a finding is too young to tell from that, and notes it in next.
func (s settling) hides(f orphans.Finding, now time.Time, next settling) bool {
	if k := kind.Named(f.Listed.Kind); k == nil || !k.Traits().Delivered || f.Listed.Pinned || f.Report.State != report.Orphaned {
		return false
	}
	if f.Listed.RamenWaits && lists.HasOnlyLeftPVCs(&f.Inventory) && slices.ContainsFunc(f.Inventory.Objects, isStillAwaited) {
		return false
	}
	// OCM counts towards an eviction only where no work of this hub's will remove the copy.
	if deployer := f.Inventory.Deployer; deployer != nil && deployer.EvictionStart != nil {
		return false
	}
	first, seen := s[f.Listed.ID]
	if !seen {
		first = now
	}
	next[f.Listed.ID] = first
	if deployer := f.Inventory.Deployer; deployer != nil && deployer.Terminating {
		return now.Sub(first) < stuckAfter
	}
	return now.Sub(first) < settleTime
}

func isStillAwaited(o v1alpha1.FoundObject) bool {
	return o.Has(v1alpha1.MarkAwaited) && !o.Has(v1alpha1.MarkTerminating)
}
