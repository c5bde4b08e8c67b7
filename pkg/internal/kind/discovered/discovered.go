// Package discovered is the kind of workload that no tool deploys. Ramen waits for a person to remove it after
// every failover, and in every relocation.
package discovered

import (
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// Kind implements kind.Kind.
type Kind struct{}

func init() { kind.Register(Kind{}) }

// Traits implements judge.Kind.
func (Kind) Traits() judge.Traits {
	return judge.Traits{
		Name: v1alpha1.KindDiscovered, NeedsHome: true, FoundByPVCs: true,
		Keep:   "To keep an object, annotate it there with " + v1alpha1.SkipAnnotation + "=true.",
		Disown: "annotate it with " + v1alpha1.SkipAnnotation + "=true",
	}
}

// Derive implements kind.Kind. The copy is an orphan only while Ramen waits for it to go.
func (Kind) Derive(_ kind.Hub, p workload.Protection) ([]*workload.Workload, error) {
	if !ramen.IsDiscovered(p.DRPC) {
		return nil, nil
	}
	w := workload.New(p, v1alpha1.KindDiscovered, p.DRPC.Name, string(v1alpha1.KindDiscovered))
	w.Moving = ramen.IsRelocating(p.DRPC) && !p.MoveAsked
	w.Departed = ramen.AwaitsUser(p.DRPC) && (w.Departed || w.Moving)
	w.Settled = !ramen.AwaitsUser(p.DRPC)
	for _, q := range []*v1alpha1.Question{&w.Question, &w.HomeQuestion} {
		q.Namespaces, q.VolumeGroup = slices.Clone(*p.DRPC.Spec.ProtectedNamespaces), p.VRG(p.DRPC.Namespace)
		q.ClaimSelector, q.ObjectSelector = ramen.Selectors(&p.DRPC.Spec.PVCSelector, p.DRPC.Spec.KubeObjectProtection)
	}
	return []*workload.Workload{w}, nil
}

// Interest implements kind.Kind.
func (Kind) Interest(interest cluster.Interest, _ v1alpha1.Question) cluster.Interest {
	interest.Untracked = true
	return interest
}

// Plan implements judge.Kind. What only the selector covers goes just after a failover, and if the home has it too.
func (Kind) Plan(f *judge.Facts) lists.List {
	if !f.OldCopy.Known() {
		return lists.List{}
	}
	plan := lists.List{Whole: f.HomeCopy.Known()}
	atHome := objectsAtHome(f)
	staying := map[kube.Ref]bool{}
	for _, o := range f.OldCopy.Objects {
		staying[o.Resource] = o.Has(v1alpha1.MarkKept) || o.Has(v1alpha1.MarkSelected) && (!ramen.IsFailover(f.DRPC) || !atHome[o.Resource])
	}
	for _, o := range f.OldCopy.Objects {
		switch {
		case o.Has(v1alpha1.MarkOwnerUnknown):
			if lists.IsPVC(o) {
				plan.Doubtful = append(plan.Doubtful, o)
			}
		case staying[o.Resource] || o.Owner != nil && staying[*o.Owner]:
			plan.Stay = append(plan.Stay, o.Resource)
		default:
			plan.Delete = append(plan.Delete, o)
		}
	}
	return plan
}

func objectsAtHome(f *judge.Facts) map[kube.Ref]bool {
	if !f.HomeCopy.Known() {
		return nil
	}
	return kube.Set(lists.Refs(kube.Filter(f.HomeCopy.Objects, func(o v1alpha1.FoundObject) bool { return !o.Has(v1alpha1.MarkTerminating) })))
}

// LiveCopy implements judge.Kind. The home's agent is the second witness.
func (Kind) LiveCopy(f *judge.Facts) judge.LiveCopy {
	if !f.HomeCopy.Known() {
		return judge.LiveCopy{}
	}
	atHome := objectsAtHome(f)
	live := judge.LiveCopy{Known: true, Name: "the live copy", Health: judge.NoHealth, Has: func(ref kube.Ref) bool { return atHome[ref] }}
	users := func(answer judge.Answer) int {
		return len(kube.Filter(answer.With(v1alpha1.MarkPodOwner), func(o v1alpha1.FoundObject) bool {
			return !o.Has(v1alpha1.MarkSelected) && !o.Has(v1alpha1.MarkTerminating)
		}))
	}
	const remedy = " The old copy may be the only one. Wait for Ramen to restore the workload; if it does not, read the DRPlacementControl's conditions."
	switch vrg := f.HomeCopy.Group; {
	case vrg == nil || vrg.Role != v1alpha1.RolePrimary:
		live.Absent = "The home, " + f.Home.Name + ", has no primary VolumeReplicationGroup " + f.HomeQuestion.VolumeGroup + "." + remedy
	case users(f.HomeCopy) == 0 && (users(f.OldCopy) > 0 || len(atHome) == 0):
		live.Absent = "On the home, " + f.Home.Name + ", nothing runs on the workload's volumes." + remedy
	}
	return live
}

// Method implements judge.Kind.
func (Kind) Method(*judge.Facts, *judge.Verdict) (v1alpha1.Method, string) {
	return v1alpha1.MethodAgent, ""
}
