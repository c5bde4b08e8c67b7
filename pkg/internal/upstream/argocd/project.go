package argocd

import (
	"slices"
	"strings"

	"github.com/gobwas/glob"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// AppProject is an Argo CD project.
//
// +kubebuilder:object:root=true
type AppProject struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              AppProjectSpec `json:"spec"`
}

// AppProjectSpec holds the patterns of the destinations and kinds that a project allows.
//
// +kubebuilder:object:generate=true
type AppProjectSpec struct {
	Destinations []Destination `json:"destinations,omitempty"`
	SyncWindows  []SyncWindow  `json:"syncWindows,omitempty"`

	ClusterResourceWhitelist   []metav1.GroupKind `json:"clusterResourceWhitelist,omitempty"`
	ClusterResourceBlacklist   []metav1.GroupKind `json:"clusterResourceBlacklist,omitempty"`
	NamespaceResourceWhitelist []metav1.GroupKind `json:"namespaceResourceWhitelist,omitempty"`
	NamespaceResourceBlacklist []metav1.GroupKind `json:"namespaceResourceBlacklist,omitempty"`
}

// SyncWindow is a time in which syncs are allowed or denied.
//
// +kubebuilder:object:generate=true
type SyncWindow struct {
	Applications []string `json:"applications,omitempty"`
	Namespaces   []string `json:"namespaces,omitempty"`
	Clusters     []string `json:"clusters,omitempty"`
	ManualSync   bool     `json:"manualSync,omitempty"`
}

// MayDenySync reports whether, at some time, a sync window could leave an operation on the Application hanging.
// A window for any cluster counts, since we do not know all of a cluster's addresses.
func (p *AppProject) MayDenySync(app *Application) bool {
	anyMatches := func(patterns []string, value string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, value) })
	}
	return slices.ContainsFunc(p.Spec.SyncWindows, func(w SyncWindow) bool {
		return !w.ManualSync && (len(w.Clusters) > 0 || anyMatches(w.Applications, app.Name) || anyMatches(w.Namespaces, app.Spec.Destination.Namespace))
	})
}

// AppProjectList is a list of AppProjects.
//
// +kubebuilder:object:root=true
type AppProjectList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AppProject `json:"items"`
}

// Allows reports whether the project lets an Application with this destination manage objects in a namespace.
// One pattern must allow it, and no pattern that starts with "!" may deny it.
func (p *AppProject) Allows(destination Destination, namespace string) bool {
	// Argo CD knows both the name and the address of a cluster. We know both only for its own.
	if destination.Name == inClusterName || destination.Server == inClusterServer {
		destination.Name, destination.Server = inClusterName, inClusterServer
	}
	allowed := false
	for _, rule := range p.Spec.Destinations {
		name := matches(rule.Name, destination.Name)
		server := matches(rule.Server, destination.Server)
		inside := matches(rule.Namespace, namespace)
		switch {
		case (name || server) && inside:
			allowed = true
		case denies(rule.Name) && !name, denies(rule.Server) && !server && inside, denies(rule.Namespace) && !inside && server:
			return false
		}
	}
	return allowed
}

// Manages reports whether the project lets an Application with this destination see and delete an object.
func (p *AppProject) Manages(destination Destination, ref kube.Ref) bool {
	listed := func(kinds []metav1.GroupKind) bool {
		return slices.ContainsFunc(kinds, func(kind metav1.GroupKind) bool {
			return (kind.Group == ref.Group || matches(kind.Group, ref.Group)) && matches(kind.Kind, ref.Kind)
		})
	}
	spec := p.Spec
	if ref.Namespace == "" {
		return listed(spec.ClusterResourceWhitelist) && !listed(spec.ClusterResourceBlacklist)
	}
	return (spec.NamespaceResourceWhitelist == nil || listed(spec.NamespaceResourceWhitelist)) && !listed(spec.NamespaceResourceBlacklist) &&
		p.Allows(destination, ref.Namespace)
}

func denies(pattern string) bool { return strings.HasPrefix(pattern, "!") }

func matches(pattern, value string) bool {
	if pattern == "" {
		return false
	}
	compiled, err := glob.Compile(strings.TrimPrefix(pattern, "!"))
	return (err == nil && compiled.Match(value)) != denies(pattern)
}
