// Package lists holds the one form in which a tool, an agent and the judge say what a deletion would remove. A
// FailoverCleanup's preview and records are that list as the API stores it.
package lists

import (
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// List is what a deletion would remove, and what it would leave.
type List struct {
	// Whole is false while a witness has not spoken. The list then holds what is known so far.
	Whole bool
	// Error is why there is no list.
	Error string
	// Delete has only the name of an object that the agent does not read.
	Delete []v1alpha1.FoundObject
	Stay   []kube.Ref
	// Doubtful are PVCs whose owners cannot be followed, and which so may go too.
	Doubtful []v1alpha1.FoundObject
	// Unlisted is what only the agent saw.
	Unlisted []kube.Ref
}

// OfTool is a deploying tool's own list, which has only names. The objects in confirm wait for consent.
func OfTool(listed, confirm []kube.Ref) *List {
	list, asks := &List{Whole: true, Delete: make([]v1alpha1.FoundObject, len(listed))}, kube.Set(confirm)
	for i, ref := range listed {
		if list.Delete[i].Resource = ref; asks[ref] {
			list.Delete[i].Marks = []v1alpha1.Mark{v1alpha1.MarkConfirm}
		}
	}
	return list
}

// OfAgent is what the agent's findings alone say.
func OfAgent(found []v1alpha1.FoundObject) List { return Union(&List{}, found, Anything) }

// Anything is the reach of a tool that nothing restricts.
func Anything(kube.Ref) bool { return true }

// Union is the list of two witnesses: all that the tool lists or the agent found, less what the agent saw marked
// to be kept. reachable says whether the tool can delete an object that only the agent found.
func Union(tool *List, found []v1alpha1.FoundObject, reachable func(kube.Ref) bool) List {
	list := List{Whole: tool.Whole, Delete: make([]v1alpha1.FoundObject, 0, len(found))}
	onList, asks := kube.Set(tool.Refs()), kube.Set(tool.Confirm())
	seen := make(map[kube.Ref]bool, len(onList))
	for _, o := range found {
		if onList[o.Resource] {
			seen[o.Resource] = true
		}
		if asks[o.Resource] && !o.Has(v1alpha1.MarkConfirm) {
			o.Marks = append(slices.Clone(o.Marks), v1alpha1.MarkConfirm)
		}
		byOthers := GoesWithAnother(o) || o.By != nil || o.Has(v1alpha1.MarkLeft)
		outOfReach := o.Has(v1alpha1.MarkUntracked) || !byOthers && !reachable(o.Resource)
		switch {
		case o.Has(v1alpha1.MarkOwnerUnknown) && (o.Owner == nil || !onList[*o.Owner]):
			list.Doubtful = append(list.Doubtful, o)
			continue
		case o.Has(v1alpha1.MarkKept), !onList[o.Resource] && outOfReach:
			list.Stay = append(list.Stay, o.Resource)
		default:
			list.Delete = append(list.Delete, o)
		}
		if !onList[o.Resource] {
			list.Unlisted = append(list.Unlisted, o.Resource)
		}
	}
	for _, o := range tool.Delete {
		if !seen[o.Resource] {
			list.Delete = append(list.Delete, o)
		}
		seen[o.Resource] = true
	}
	return list
}

// Spare moves the objects that match from those to delete to those that stay.
func (l *List) Spare(matches func(v1alpha1.FoundObject) bool) {
	l.Stay, l.Delete = append(l.Stay, l.Where(matches)...), slices.DeleteFunc(l.Delete, matches)
}

// Sort puts each part in order.
func (l *List) Sort() {
	byRef := func(a, b v1alpha1.FoundObject) int { return kube.Compare(a.Resource, b.Resource) }
	slices.SortFunc(l.Delete, byRef)
	slices.SortFunc(l.Doubtful, byRef)
	l.Stay, l.Unlisted = kube.Sorted(l.Stay), kube.Sorted(l.Unlisted)
}

// Refs names the objects to delete.
func (l *List) Refs() []kube.Ref { return Refs(l.Delete) }

// Where names the objects to delete that match.
func (l *List) Where(matches func(v1alpha1.FoundObject) bool) []kube.Ref {
	return Refs(kube.Filter(l.Delete, matches))
}

// Confirm names the objects to delete that wait for consent.
func (l *List) Confirm() []kube.Ref {
	return l.Where(Marked(v1alpha1.MarkConfirm))
}

// Marked matches the objects that have a mark.
func Marked(mark v1alpha1.Mark) func(v1alpha1.FoundObject) bool {
	return func(o v1alpha1.FoundObject) bool { return o.Has(mark) }
}

// Stays reports an object that the agent expects a deletion to leave.
func Stays(o v1alpha1.FoundObject) bool {
	return o.Has(v1alpha1.MarkKept) || o.Has(v1alpha1.MarkUntracked) || o.Has(v1alpha1.MarkOldName)
}

// ShowsCopy reports whether more of a workload is there than PVCs that its tool has left.
func ShowsCopy(found *v1alpha1.Inventory) bool {
	return found.Deployer != nil || slices.ContainsFunc(found.Objects, Marked(v1alpha1.MarkEvidence))
}

// ToolHasFinished reports whether all that the deploying tool deletes is gone or terminating. It must not ask for more:
// Ramen holds a terminating PVC until the others of its consistency group are deleted too.
func ToolHasFinished(found *v1alpha1.Inventory) bool {
	return (found.Deployer == nil || found.Deployer.Terminating) && !slices.ContainsFunc(found.Objects, func(o v1alpha1.FoundObject) bool {
		return o.Has(v1alpha1.MarkEvidence) && !o.Has(v1alpha1.MarkTerminating)
	})
}

// HasOnlyLeftPVCs reports a copy of which nothing remains to be deleted but PVCs that the tool has left.
func HasOnlyLeftPVCs(found *v1alpha1.Inventory) bool {
	return ToolHasFinished(found) && slices.ContainsFunc(found.Objects, func(o v1alpha1.FoundObject) bool {
		return o.Has(v1alpha1.MarkLeft) && o.Has(v1alpha1.MarkAwaited)
	})
}

// Key gives an object's namespace/name.
func Key(o v1alpha1.FoundObject) string { return o.Namespace + "/" + o.Name }

// Refs names found objects.
func Refs(objects []v1alpha1.FoundObject) []kube.Ref {
	refs := slices.Grow([]kube.Ref(nil), len(objects))
	for _, o := range objects {
		refs = append(refs, o.Resource)
	}
	return refs
}

// IsPVC reports whether an object is a PersistentVolumeClaim.
func IsPVC(o v1alpha1.FoundObject) bool { return kube.KindOf(o.Resource) == kube.PVC }

// GoesWithAnother reports an object that no tool deletes itself, but that follows its owner.
func GoesWithAnother(o v1alpha1.FoundObject) bool {
	return o.Has(v1alpha1.MarkOwned) || o.Has(v1alpha1.MarkOwnerUnknown)
}
