// Package discovered is the kind of workload that no tool deploys. Ramen waits for a person to remove it after
// every failover, and in every relocation.
package discovered

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/deployers"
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
		Name: v1alpha1.KindDiscovered, NeedsHome: true, FoundByPVCs: true, Restored: true,
		HowToKeep: func(o v1alpha1.FoundObject) string { return deployers.HowToKeep(schema.GroupKind{}, o) },
	}
}

// Derive implements kind.Kind. It does not go by the DRPC's progression, which each version of Ramen sets in its own way.
func (Kind) Derive(_ kind.Hub, p workload.Protection) ([]*workload.Workload, error) {
	if !ramen.IsDiscovered(p.DRPC) {
		return nil, nil
	}
	w := workload.New(p, v1alpha1.KindDiscovered, p.DRPC.Name, string(v1alpha1.KindDiscovered))
	w.Moving = ramen.IsRelocating(p.DRPC) && !p.MoveAsked
	w.Settled = p.DRPC.Spec.Action == ""
	if w.Departed = w.Departed && !w.Settled; w.Moving {
		w.Departed = ramen.RelocatesNow(p.DRPC) || ramen.AwaitsUser(p.DRPC)
	}
	for _, q := range []*v1alpha1.Question{&w.Question, &w.HomeQuestion} {
		q.Namespaces, q.VolumeGroup = slices.Clone(*p.DRPC.Spec.ProtectedNamespaces), p.VRG(p.DRPC.Namespace)
		q.ClaimSelector, q.ObjectSelector = ramen.Selectors(&p.DRPC.Spec.PVCSelector, p.DRPC.Spec.KubeObjectProtection)
	}
	if hasRecipe := w.Question.ClaimSelector == nil; hasRecipe {
		w.Question.AddClaims(ramen.ProtectedBy(p.DRPC)...)
	} else {
		w.Question.RemoveAll = p.DRPC.Annotations[v1alpha1.RemoveAnnotation] == "all"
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
	staying := stayingOf(f)
	for _, o := range f.OldCopy.Objects {
		switch {
		case o.Has(v1alpha1.MarkOwnerUnknown):
			if lists.IsPVC(o) {
				plan.Doubtful = append(plan.Doubtful, o)
			}
		case staying[o.Resource]:
			plan.Stay = append(plan.Stay, o.Resource)
		default:
			plan.Delete = append(plan.Delete, o)
		}
	}
	return plan
}

func stayingOf(f *judge.Facts) map[kube.Ref]bool {
	atHome, staying := objectsAtHome(f), map[kube.Ref]bool{}
	for _, o := range f.OldCopy.Objects {
		onlySelected := o.Has(v1alpha1.MarkSelected) && !o.Has(v1alpha1.MarkRemovable)
		staying[o.Resource] = lists.Stays(o) || onlySelected && (!ramen.IsFailover(f.DRPC) || !atHome[o.Resource]) || isStillToSync(f, o)
	}
	for changed := true; changed; {
		changed = false
		for _, o := range f.OldCopy.Objects {
			if above := cmp.Or(o.By, o.Owner); above != nil && staying[*above] && !staying[o.Resource] {
				staying[o.Resource], changed = true, true
			}
		}
	}
	return staying
}

// isStillToSync reports a VolSync PVC that nothing holds. Older Ramen takes the final sync from it once its pods are gone.
func isStillToSync(f *judge.Facts, o v1alpha1.FoundObject) bool {
	vrg := f.OldCopy.Group
	return f.Moving && vrg != nil && lists.IsPVC(o) && !lists.GoesWithAnother(o) && !o.Has(v1alpha1.MarkHeld) && slices.Contains(vrg.VolSync, lists.Key(o))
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
