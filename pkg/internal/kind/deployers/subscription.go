package deployers

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/subscription"
)

// Subscribed is what a SubscriptionStatus and the releases say of one Subscription.
type Subscribed struct {
	// Listed is false when it has no list, and Failed is set when an object on that could not be deployed.
	Listed, Failed bool
	// Resources has the list's objects under their real names.
	Resources []kube.Ref
}

// AddSubscribed adds what goes with a Subscription, which may be gone by now. child is nil for the workload's own.
func (s *Search) AddSubscribed(ref kube.Ref, child *kube.Ref) (result Subscribed) {
	// On the hub itself the list has the name of the hub's Subscription, and objects may name either.
	base := strings.TrimSuffix(ref.Name, subscription.LocalSuffix)
	var own []string
	var candidates []kube.Ref
	var status *cluster.Object
	for _, name := range slices.Compact([]string{ref.Name, base}) {
		own = append(own, ref.Namespace+"/"+name)
		status = cmp.Or(status, s.Cluster.Get(kube.Ref{Group: subscription.StatusKind.Group, Kind: subscription.StatusKind.Kind, Namespace: ref.Namespace, Name: name}))
		for _, o := range s.Cluster.Hosted(ref.Namespace + "/" + name) {
			// The hub's ManifestWork marks the Subscription's own Namespace too, and never deletes it. Only a listed one goes.
			if !o.Is(kube.Namespace) {
				candidates = append(candidates, o.Ref)
			}
		}
	}
	own = append(own, ref.Namespace+"/"+base+subscription.LocalSuffix)

	releases := s.ownedBy(ref, subscription.ReleaseKind)
	for _, release := range releases {
		// A terminating release outlasts its objects by up to a minute.
		found := s.Found.Add(release, s.evidence(release, child == nil && !release.Terminating)...)
		found.Owner, found.By = &ref, child
		s.follow(release, child == nil)
	}
	if status != nil && s.Cluster.Get(ref) != nil {
		entries, failed := cluster.BodyOf[subscription.Status](status).Listed()
		result = Subscribed{Listed: len(entries) > 0, Failed: failed}
		for _, entry := range entries {
			if !isFromAChart(entry, releases) {
				result.Resources = append(result.Resources, s.Cluster.Scoped(entry))
			}
		}
	}
	for _, candidate := range slices.Concat(candidates, result.Resources) {
		switch o := s.Cluster.Get(candidate); {
		case candidate == ref, kube.KindOf(candidate) == subscription.StatusKind:
		case o != nil && (o.DoNotDelete || !slices.Contains(own, o.Hosting)):
			s.Found.Add(o, v1alpha1.MarkKept).By = child
		default:
			// Its agent deletes only its list, and so leaves a ConfigMap that was copied with its annotations.
			isStray := !s.Lookup.Pinned && s.Cluster.Get(ref) == nil && kube.KindOf(candidate) == kube.ConfigMap
			s.Found.AddListed(candidate, s.evidence(o, child == nil && !isStray)...).By = child
		}
	}
	return result
}

// isFromAChart leaves the namespace out, since the list gives each of a chart's objects the release's.
func isFromAChart(entry kube.Ref, releases []*cluster.Object) bool {
	return slices.ContainsFunc(releases, func(release *cluster.Object) bool {
		return slices.ContainsFunc(cluster.BodyOf[subscription.Release](release).Objects, func(o subscription.ReleaseObject) bool {
			return kube.KindOf(o.Ref) == kube.KindOf(entry) && o.Name == entry.Name
		})
	})
}

// ownedBy goes by the owner's name, since that may be gone. With no kinds it gives the objects of all.
func (s *Search) ownedBy(owner kube.Ref, kinds ...schema.GroupKind) []*cluster.Object {
	owned := kube.Filter(s.Cluster.In(owner.Namespace), func(o *cluster.Object) bool {
		return (len(kinds) == 0 || slices.ContainsFunc(kinds, o.Is)) &&
			slices.ContainsFunc(o.Owners, func(by cluster.Owner) bool { return by.GroupKind == kube.KindOf(owner) && by.Name == owner.Name })
	})
	slices.SortFunc(owned, func(a, b *cluster.Object) int { return kube.Compare(a.Ref, b.Ref) })
	return owned
}

// addRelease adds what Helm uninstalls, by the manifest and its marks, and what the garbage collector then takes.
func (s *Search) addRelease(release *cluster.Object, isEvidence bool) (listed bool) {
	manifest := cluster.BodyOf[subscription.Release](release)
	for _, o := range s.ownedBy(release.Ref) {
		s.Found.Add(o, s.evidence(o, isEvidence)...).By = &release.Ref
	}
	for _, entry := range manifest.Objects {
		entry.Namespace = cmp.Or(entry.Namespace, release.Namespace)
		ref := s.Cluster.Scoped(entry.Ref)
		marks := s.evidence(s.Cluster.Get(ref), isEvidence)
		if entry.Keep {
			marks = []v1alpha1.Mark{v1alpha1.MarkKept}
		}
		s.Found.AddListed(ref, marks...).By = &release.Ref
	}
	return manifest.Listed
}
