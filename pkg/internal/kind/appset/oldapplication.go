package appset

import (
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// CleanupOf names the clean-up that made or took the Application, if one did. Adoption wipes our label and keeps
// our owner reference; deleting the FailoverCleanup with --cascade=orphan does the opposite.
func CleanupOf(app *argocd.Application) string {
	if at := slices.IndexFunc(app.OwnerReferences, kube.IsCleanup); at >= 0 {
		return app.OwnerReferences[at].Name
	}
	if argocd.ControllingSet(app) != "" {
		return ""
	}
	return app.Labels[v1alpha1.CleanupLabel]
}

// Owns reports whether the named clean-up made or took the Application.
func Owns(cleanup string, app *argocd.Application) bool {
	return cleanup != "" && app != nil && CleanupOf(app) == cleanup
}

// Leftover gives the old copy's own Application, if it is still there and nothing will ever delete it: it has no
// owner, or an ApplicationSet that never deletes.
func Leftover(w *workload.Workload) *argocd.Application {
	d := Of(w)
	app := d.OldApplication
	if app == nil || CleanupOf(app) != "" || d.OldTarget != w.Old.Name {
		return nil
	}
	if len(app.OwnerReferences) == 0 || d.Deployed && d.Set().NeverDeletes() && !ocm.Chosen(w.Old.Name, w.Decisions) {
		return app
	}
	return nil
}

// OriginAnnotation says that a preview was made out of an Application that was there before, and of which kind.
const OriginAnnotation = v1alpha1.GroupName + "/origin"

const originRestored, originStray, originUndeleted = "restored", "stray", "leftover"

// Origin tells where a Leftover came from, also once it has become the preview. It is empty where there was none.
func Origin(f *judge.Facts) string {
	switch app := Leftover(f.Workload); {
	case app != nil && len(app.OwnerReferences) > 0:
		return originUndeleted
	case app != nil && ocm.Restored(app):
		return originRestored
	case app != nil:
		return originStray
	case Owns(f.Cleanup, Of(f.Workload).OldApplication):
		return Of(f.Workload).OldApplication.Annotations[OriginAnnotation]
	}
	return ""
}

// Destinations gives where a preview may point, in the order to try. It goes by name, because Argo CD keeps the
// address in a Secret; the addresses serve where two Secrets have that name.
func Destinations(w *workload.Workload) []argocd.Destination {
	d := Of(w)
	addresses := ocm.Addresses(w.Old.Cluster)
	if d.Live != nil {
		if named, forCluster := ocm.ClusterNamedIn(d.Live.Target()); named == w.Home.Name {
			addresses = slices.Insert(addresses, 0, forCluster(w.Old.Name))
		}
	}
	destinations := []argocd.Destination{{Name: w.Old.Name, Namespace: d.Old.Destination.Namespace}}
	for _, address := range addresses {
		destinations = append(destinations, argocd.Destination{Server: address, Namespace: d.Old.Destination.Namespace})
	}
	return destinations
}
