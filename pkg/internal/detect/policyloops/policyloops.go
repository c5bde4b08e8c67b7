// Package policyloops tells which copies of a Policy Argo CD would prune, only for ACM to make them again.
package policyloops

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// Hub looks up what the rule needs. What is absent is nil.
type Hub interface {
	// Trackers gives the Applications that have one of these Keys.
	Trackers(keys []string) []*argocd.Application
	Project(namespace, name string) *argocd.AppProject
	Tracking(namespace string) argocd.Tracking
}

// Keys are what a copy finds an Application by: its tracking name, and each Policy that it would prune.
func Keys(app *argocd.Application) []string {
	keys := []string{app.InstanceName()}
	for _, resource := range app.Status.Resources {
		if resource.RequiresPruning && kube.KindOf(resource.Ref) == ocm.PolicyKind.GroupKind() {
			keys = append(keys, resource.Namespace+"/"+resource.Name)
		}
	}
	return keys
}

// KeysOfCopy are the Keys that an Application which threatens this Policy would have. An owned copy has none:
// Argo CD leaves owned objects alone.
func KeysOfCopy(policy metav1.Object) []string {
	if _, isCopy := policy.GetLabels()[ocm.RootPolicyLabel]; !isCopy || len(policy.GetOwnerReferences()) > 0 || policy.GetDeletionTimestamp() != nil {
		return nil
	}
	keys := []string{kube.Key(policy)}
	for label, value := range policy.GetLabels() {
		// Each Argo CD chooses its tracking label, so any but the propagator's own may be one.
		if !ocm.IsPolicyLabel(label) {
			keys = append(keys, value)
		}
	}
	return keys
}

// Threat gives the Application that would prune this Policy, or nil if none would.
func Threat(hub Hub, policy metav1.Object) *argocd.Application {
	keys := KeysOfCopy(policy)
	if len(keys) == 0 {
		return nil
	}
	for _, app := range kube.ByKey(hub.Trackers(keys)) {
		if slices.Contains(Keys(app), kube.Key(policy)) || tracksByLabel(hub, app, policy) {
			return app
		}
	}
	return nil
}

// Under annotation tracking a copy carries its root's annotation, which does not name it, so it is not pruned.
func tracksByLabel(hub Hub, app *argocd.Application, policy metav1.Object) bool {
	tracking := hub.Tracking(app.ControlNamespace())
	annotated := policy.GetAnnotations()[argocd.TrackingAnnotation] != ""
	if tracking.ByAnnotation() || annotated || policy.GetLabels()[tracking.LabelKey] != app.InstanceName() {
		return false
	}
	project := hub.Project(app.ControlNamespace(), app.Spec.Project)
	return project != nil && project.Allows(app.Spec.Destination, policy.GetNamespace())
}
