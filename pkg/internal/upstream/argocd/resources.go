package argocd

import "github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"

// Object names what is listed. On OpenShift a Namespace shows, at random, as the Project that shares its UID.
func (r ResourceStatus) Object() kube.Ref {
	if r.Group == "project.openshift.io" && r.Kind == "Project" {
		return kube.Ref{Kind: kube.Namespace.Kind, Name: r.Name}
	}
	return r.Ref
}

// Listed gives every object that the Application lists, in order.
func (a *Application) Listed() []kube.Ref {
	return a.listedIf(func(ResourceStatus) bool { return true })
}

// NeedingConfirmation gives the listed objects that are marked Delete=confirm.
func (a *Application) NeedingConfirmation() []kube.Ref {
	return a.listedIf(func(r ResourceStatus) bool { return r.RequiresDeletionConfirmation })
}

// Deploys gives what the Application syncs or runs as a hook. It also lists bystanders with a copied annotation,
// which have no status, and leftovers that are no longer in Git.
func (a *Application) Deploys() []kube.Ref {
	refs := a.listedIf(func(r ResourceStatus) bool {
		return r.Hook || !r.RequiresPruning && (r.Status == "Synced" || r.Status == "OutOfSync")
	})
	if state := a.Status.OperationState; state != nil {
		for _, hook := range state.Hooks() {
			refs = append(refs, hook.Ref)
		}
	}
	return kube.Sorted(refs)
}

// Hooks gives the hooks that the operation ran, which are all that we read of its result.
func (s *OperationState) Hooks() []ResourceResult {
	return kube.Filter(s.SyncResult.Resources, func(result ResourceResult) bool { return result.HookType != "" })
}

func (a *Application) listedIf(keep func(ResourceStatus) bool) []kube.Ref {
	var refs []kube.Ref
	for _, resource := range a.Status.Resources {
		if keep(resource) {
			refs = append(refs, resource.Object())
		}
	}
	return kube.Sorted(refs)
}
