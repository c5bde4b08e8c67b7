package judge

import (
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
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

// Stray gives the ownerless Application with the old name and destination, if there is one.
func (f *Facts) Stray() *argocd.Application {
	if app := f.OldApplication; app != nil && len(app.OwnerReferences) == 0 && CleanupOf(app) == "" && f.Old.Receives(app) {
		return app
	}
	return nil
}

// OriginAnnotation says that a preview was made out of an Application that was there before, and of which kind.
const OriginAnnotation = v1alpha1.GroupName + "/origin"

const originRestored, originStray = "restored", "stray"

// Origin tells a restored Application from a stray one, also once it has become the preview. It is empty for neither.
func (f *Facts) Origin() string {
	switch stray := f.Stray(); {
	case stray != nil && ocm.Restored(stray):
		return originRestored
	case stray != nil:
		return originStray
	case Owns(f.Cleanup, f.OldApplication):
		return f.OldApplication.Annotations[OriginAnnotation]
	}
	return ""
}
