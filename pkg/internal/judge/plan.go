package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// Plan is what a deletion would remove, and what it would leave.
type Plan struct {
	// Whole is false while a witness has not spoken. The lists then hold what is known so far.
	Whole bool
	// Delete is in order. An object of a kind that the agent does not read has only its name.
	Delete []v1alpha1.FoundObject
	Stay   []kube.Ref
	// Doubtful are PVCs whose owners cannot be followed, and which so may go too.
	Doubtful []v1alpha1.FoundObject
	// Unlisted is what only the agent saw.
	Unlisted []kube.Ref
	// Targets is what the agent itself deletes, under method Agent.
	Targets []v1alpha1.Target
}

// Union is the plan of two witnesses: all that the tool lists or the agent found, less what the agent saw marked
// to be kept. reachable says whether the tool can delete an object that only the agent found.
func Union(listed []kube.Ref, found []v1alpha1.FoundObject, reachable func(kube.Ref) bool) Plan {
	plan := Plan{Delete: make([]v1alpha1.FoundObject, 0, len(found)), Unlisted: make([]kube.Ref, 0, max(0, len(found)-len(listed)))}
	onList, unseen := kube.Set(listed), kube.Set(listed)
	for _, o := range found {
		delete(unseen, o.Resource)
		switch {
		case o.Has(v1alpha1.MarkOwnerUnknown) && (o.Owner == nil || !onList[*o.Owner]):
			plan.Doubtful = append(plan.Doubtful, o)
			continue
		case o.Has(v1alpha1.MarkKept), !onList[o.Resource] && (o.Has(v1alpha1.MarkUntracked) || !GoesWithAnother(o) && !reachable(o.Resource)):
			plan.Stay = append(plan.Stay, o.Resource)
		default:
			plan.Delete = append(plan.Delete, o)
		}
		if !onList[o.Resource] {
			plan.Unlisted = append(plan.Unlisted, o.Resource)
		}
	}
	for ref := range unseen {
		if kube.KindOf(ref) == kube.CRD {
			plan.Stay = append(plan.Stay, ref)
		} else {
			plan.Delete = append(plan.Delete, v1alpha1.FoundObject{Resource: ref})
		}
	}
	return plan
}

// GoesWithAnother reports a PVC that no tool deletes itself, but that follows its owner.
func GoesWithAnother(o v1alpha1.FoundObject) bool {
	return o.Has(v1alpha1.MarkOwned) || o.Has(v1alpha1.MarkOwnerUnknown)
}

func (p *Plan) sort() {
	byRef := func(a, b v1alpha1.FoundObject) int { return kube.Compare(a.Resource, b.Resource) }
	slices.SortFunc(p.Delete, byRef)
	slices.SortFunc(p.Doubtful, byRef)
	p.Stay, p.Unlisted = kube.Sorted(p.Stay), kube.Sorted(p.Unlisted)
}

// Where names the objects to delete that match.
func (p *Plan) Where(matches func(v1alpha1.FoundObject) bool) []kube.Ref {
	return Refs(kube.Filter(p.Delete, matches))
}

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

// PreviewFacts is a digest of what a preview depends on, as far as we can see it without taking another.
func (f *Facts) PreviewFacts() string {
	parts := []string{fmt.Sprint(f.Question.Tracking), strings.Join(f.Question.Kinds, ",")}
	if f.OldCopy.Known() {
		for _, o := range f.OldCopy.Objects {
			parts = append(parts, fmt.Sprint(o.Resource, o.UID, o.Marks))
		}
	}
	return phrase.Digest(16, parts...)
}

// ListingOnRecord gives the tool's list as a preview recorded it, if that was made for the present facts.
func (f *Facts) ListingOnRecord(preview *v1alpha1.Preview) *Listing {
	if preview == nil || preview.Facts != f.PreviewFacts() {
		return nil
	}
	unlisted := kube.Set(preview.Unlisted)
	return &Listing{
		Resources: kube.Filter(slices.Concat(preview.Resources, preview.Retained), func(ref kube.Ref) bool { return !unlisted[ref] }),
		Confirm:   preview.Confirm, Error: preview.Error,
	}
}
