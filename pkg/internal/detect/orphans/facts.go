package orphans

import (
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// Gather gives the hub's facts about a workload. Some are looked up only when the judge asks.
func Gather(hub Hub, w *workload.Workload) judge.Facts {
	return judge.Facts{
		Workload: w, Kind: kind.Named(w.Kind()), Backups: hub.Backups(),
		Neighbours: func(refs []kube.Ref) []v1alpha1.SharedObject { return kind.Neighbours(hub, w, refs) },
		HasWork:    func(name string) bool { return hub.HasWork(w.Old.Name, name) },
	}
}

// ForCleanup gives the facts for a FailoverCleanup, but for the preview. It derives the workload afresh, and takes
// the spec only as a hint where to look. With no facts and no gap, the hub has no such workload, or no longer.
func ForCleanup(hub Hub, cleanup *v1alpha1.FailoverCleanup, learnKinds bool) (*judge.Facts, []workload.Gap) {
	drpc := hub.DRPC(cleanup.Spec.DRPlacementControl)
	if drpc == nil {
		return nil, nil
	}
	workloads, gaps := Derive(hub, drpc)
	at := slices.IndexFunc(workloads, func(w *workload.Workload) bool { return w.Describes(cleanup) })
	if at < 0 {
		return nil, gaps
	}
	f := Gather(hub, workloads[at])
	f.Cleanup, f.Fallback = cleanup.Name, cleanup.Status.Fallback
	if addOn := hub.AddOn(f.Old.Name); addOn != nil {
		f.Report = report.Of(addOn.Status.Conditions, f.ID)
	}
	others := kube.Filter(hub.Cleanups(f.ID), func(other *v1alpha1.FailoverCleanup) bool { return other.Name != cleanup.Name })
	for _, each := range append(kube.ByKey(others), cleanup) {
		f.Deletions, f.Deleted = f.Deletions+int(each.Status.Deletions), append(f.Deleted, each.Status.History...)
	}
	for _, record := range cleanup.Status.History {
		f.Recorded += len(record.Objects)
	}
	if preview := cleanup.Status.Preview; preview != nil {
		f.ListedBefore = preview.Resources
	}
	// The relocation may end before our deletion is seen to, and the home's copy is then still to come.
	if history := cleanup.Status.History; cleanup.Status.Phase == v1alpha1.PhaseDeleting && len(history) > 0 && history[len(history)-1].Relocation {
		f.Moving = true
	}
	if keepData := cleanup.Status.KeepData; keepData != nil {
		f.KeepData = keepData.Duration
	}
	// With nothing to keep there is no request, and a fresh reading need not ask for one.
	if f.Kind.Traits().Restored || f.KeepFor() > 0 {
		f.Keeping = hub.KeepRequest(cleanup)
	}
	addAnswers(hub, &f, cleanup, learnKinds)
	return &f, nil
}

func addAnswers(hub Hub, f *judge.Facts, cleanup *v1alpha1.FailoverCleanup, learnKinds bool) {
	old, home := hub.Inventory(f.Old.Name, cleanup), hub.Inventory(f.Home.Name, cleanup)
	for _, inventory := range []*v1alpha1.WorkloadInventory{old, home} {
		if inventory != nil {
			// What was once asked for stays, or a kind that the live copy has lost would make the old copy seem gone.
			f.Question.Kinds = kind.Learn(slices.Concat(f.Question.Kinds, inventory.Spec.Kinds), namedIn(&inventory.Status)...)
		}
	}
	if !learnKinds {
		f.Question.Kinds = nil
	}
	f.HomeQuestion.Kinds = f.Question.Kinds
	if old != nil {
		var left []string
		f.Question.AddClaims(old.Spec.Claims...)
		// Older Ramen deletes the VRG, which alone names these, as soon as their pods are gone.
		for _, pvc := range kube.Filter(old.Status.Objects, lists.Marked(v1alpha1.MarkLeft)) {
			if lists.IsPVC(pvc) {
				left = append(left, lists.Key(pvc))
			}
		}
		f.Question.AddClaims(left...)
	}
	if home != nil {
		AskForHomesPVCs(f.Workload, &home.Status)
	}
	f.OldCopy = judge.AnswerIn(old, f.Question, cleanup.Status.Probe)
	if addOn := hub.AddOn(f.Home.Name); addOn != nil && addOn.DeletionTimestamp == nil {
		f.HomeCopy = judge.AnswerIn(home, f.HomeQuestion, HomeProbe(f, cleanup))
	}
}

// HomeProbe is the probe for the home's inventory, which is asked anew only where the verdict cannot do without it.
func HomeProbe(f *judge.Facts, cleanup *v1alpha1.FailoverCleanup) int64 {
	if f.Kind.Traits().NeedsHome {
		return cleanup.Status.Probe
	}
	return 0
}

// AskForHomesPVCs adds to the question the PVCs that the home's VRG protects. A secondary VRG forgets some.
func AskForHomesPVCs(w *workload.Workload, home *v1alpha1.Inventory) {
	if kind.Named(w.Kind()).Traits().FoundByPVCs && home.Group != nil {
		w.Question.AddClaims(home.Group.Claims...)
	}
}

// namedIn gives the objects that an inventory knows only by name.
func namedIn(inventory *v1alpha1.Inventory) []kube.Ref {
	var refs []kube.Ref
	if inventory.Deployer != nil {
		refs = slices.Clone(inventory.Deployer.Resources)
	}
	for _, o := range inventory.Objects {
		if o.Has(v1alpha1.MarkOwnerUnknown) && o.Owner != nil {
			refs = append(refs, *o.Owner)
		} else if o.Has(v1alpha1.MarkUnread) {
			refs = append(refs, o.Resource)
		}
	}
	return refs
}
