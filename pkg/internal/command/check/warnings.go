package check

import (
	"cmp"
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/appset"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// warnAbout notes what would stop a workload's round trip, though no verdict foresees it.
func (c *checker) warnAbout(w *workload.Workload, present *judge.Facts, live judge.LiveCopy) {
	warn := func(format string, arguments ...any) {
		c.warnings.Insert(phrase.Plain("DRPlacementControl " + kube.Key(w.DRPC) + ": " + fmt.Sprintf(format, arguments...)))
	}
	if live.Health != judge.Healthy && live.Health != judge.NoHealth {
		warn("%s is %s. If the new home's is too, the clean-up needs approval (LiveCopyUnhealthy).", live.Name, cmp.Or(live.Health, "of unknown health"))
	}
	if w.DRPC.Status.LastGroupSyncTime == nil && !ramen.IsSynchronous(w.Policy) {
		warn("Ramen records no sync yet, so %s may have none of the data.", w.Old.Name)
	}
	if details, ok := w.Details.(*appset.Details); ok && details.Live != nil && ocm.IsArgoCDAgent(details.Live.Target()) {
		warn("Argo CD reaches its clusters through argocd-agent, with which the add-on has not been tried. Rehearse a move in manual mode.")
	}
	if !present.Kind.Traits().Restored || !present.HomeCopy.Known() {
		return
	}
	unselected, uncaptured := notCarried(c.in.Clusters[w.Home.Name], present)
	if len(unselected) > 0 {
		warn("%s outside the object selector, so Ramen would not restore it on %s.", phrase.About(unselected, "is", "are"), w.Old.Name)
	}
	if len(uncaptured) > 0 {
		warn("%s not in a capture yet, so Ramen would not restore it on %s.", phrase.About(uncaptured, "is", "are"), w.Old.Name)
	}
}

// notCarried gives the pod owners of a discovered application that Ramen's last capture does not have.
func notCarried(home *cluster.Cluster, present *judge.Facts) (unselected, uncaptured []kube.Ref) {
	selector, captured := present.HomeQuestion.ObjectSelector, ptr.Deref(present.HomeCopy.Group, v1alpha1.GroupState{}).Captured
	for _, owner := range present.HomeCopy.With(v1alpha1.MarkPodOwner) {
		switch o := home.Get(owner.Resource); {
		case o == nil || len(o.Owners) > 0 || owner.Has(v1alpha1.MarkFinished):
		case selector != nil && !o.Labels.Match(selector):
			unselected = append(unselected, o.Ref)
		case captured == nil || captured.Before(owner.Created):
			uncaptured = append(uncaptured, o.Ref)
		}
	}
	return unselected, uncaptured
}
