package deployers

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/subscription"
)

// HowToKeep says how to keep one object from a deletion, with a mark that the tool which would delete it obeys.
// tool is the kind of the workload's own deployer, and is empty where the agent deletes each object itself.
func HowToKeep(tool schema.GroupKind, o v1alpha1.FoundObject) string {
	if o.By != nil {
		tool = kube.KindOf(*o.By)
	}
	switch {
	case lists.GoesWithAnother(o) && o.Owner != nil:
		return "keep its owner, " + o.Owner.String() + ", which would take it along"
	case kube.KindOf(o.Resource) == subscription.ReleaseKind && o.Owner != nil:
		return "remove its ownerReferences and its annotation " + subscription.HostingAnnotation
	case o.Has(v1alpha1.MarkLeft), tool.Empty():
		return "annotate it there with " + v1alpha1.SkipAnnotation + "=true"
	case tool == subscription.ReleaseKind:
		return "give it the annotation " + subscription.HelmKeepMark + " in the chart, and have the release upgraded; a mark on the cluster alone keeps nothing"
	case tool == subscription.Kind:
		return "annotate it there with " + subscription.KeepAnnotation + "=true"
	case o.UID == "" && !lists.IsPVC(o):
		// The agent would not see a keep mark on this kind.
		return "remove its tracking label and annotation there"
	}
	return "annotate it there with " + argocd.KeepMark
}

// ReleasesAtHome gives the name that an object of the old copy has at home. A release with no alias is named for its
// Subscription's UID, and a chart names its objects for the release.
func ReleasesAtHome(old, home *v1alpha1.Inventory) func(kube.Ref) kube.Ref {
	var pairs []string
	atHome := releasesByStem(home)
	for stem, name := range releasesByStem(old) {
		if other, ok := atHome[stem]; ok {
			pairs = append(pairs, name, other)
		}
	}
	rename := strings.NewReplacer(pairs...)
	return func(ref kube.Ref) kube.Ref {
		ref.Name = rename.Replace(ref.Name)
		return ref
	}
}

// releasesByStem gives the releases whose names end in a part of a UID.
func releasesByStem(found *v1alpha1.Inventory) map[string]string {
	names := map[string]string{}
	if found == nil {
		return names
	}
	var subscriptions []types.UID
	if found.Deployer != nil {
		subscriptions = append(subscriptions, found.Deployer.UID)
	}
	for _, o := range found.Objects {
		if kube.KindOf(o.Resource) == subscription.Kind {
			subscriptions = append(subscriptions, o.UID)
		}
	}
	for _, o := range found.Objects {
		if kube.KindOf(o.Resource) != subscription.ReleaseKind {
			continue
		}
		if stem := subscription.ReleaseStem(o.Name, subscriptions); stem != o.Name {
			names[o.Namespace+"/"+stem] = o.Name
		}
	}
	return names
}
