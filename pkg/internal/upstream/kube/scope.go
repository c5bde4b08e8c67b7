package kube

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// clusterScoped has, by API group, the kinds of Kubernetes and OpenShift whose objects stand in no namespace.
var clusterScoped = map[string][]string{
	"": {"Namespace", "Node", "PersistentVolume"},
	"admissionregistration.k8s.io": {
		"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
		"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
	},
	"apiextensions.k8s.io":         {"CustomResourceDefinition"},
	"apiregistration.k8s.io":       {"APIService"},
	"authorization.openshift.io":   {"ClusterRole", "ClusterRoleBinding"},
	"certificates.k8s.io":          {"CertificateSigningRequest", "ClusterTrustBundle"},
	"flowcontrol.apiserver.k8s.io": {"FlowSchema", "PriorityLevelConfiguration"},
	"networking.k8s.io":            {"IngressClass", "IPAddress", "ServiceCIDR"},
	"node.k8s.io":                  {"RuntimeClass"},
	"policy":                       {"PodSecurityPolicy"},
	"project.openshift.io":         {"Project"},
	"rbac.authorization.k8s.io":    {"ClusterRole", "ClusterRoleBinding"},
	"resource.k8s.io":              {"DeviceClass", "ResourceSlice"},
	"scheduling.k8s.io":            {"PriorityClass"},
	"security.openshift.io":        {"SecurityContextConstraints"},
	"storage.k8s.io":               {"CSIDriver", "CSINode", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"},
}

// IsClusterScoped answers for the built-in kinds, where there is no API server to ask.
func IsClusterScoped(kind schema.GroupKind) bool {
	return slices.Contains(clusterScoped[kind.Group], kind.Kind)
}

// Definition is the part of a CRD that says which kind it defines, and in which scope.
type Definition struct {
	Spec struct {
		Group string `json:"group"`
		Scope string `json:"scope"`
		Names struct {
			Kind string `json:"kind"`
		} `json:"names"`
	} `json:"spec"`
}

// Defines gives the kind, and whether it is cluster-scoped.
func (d *Definition) Defines() (kind schema.GroupKind, isClusterScoped bool) {
	return schema.GroupKind{Group: d.Spec.Group, Kind: d.Spec.Names.Kind}, d.Spec.Scope == "Cluster"
}

// OwnsFinalizer reports a finalizer of Kubernetes itself.
func OwnsFinalizer(finalizer string) bool {
	return finalizer == metav1.FinalizerDeleteDependents || finalizer == metav1.FinalizerOrphanDependents ||
		IsUnder(finalizer, "kubernetes.io") || IsUnder(finalizer, "k8s.io")
}

// IsUnder reports whether a name of the form domain/path has this domain, or one below it.
func IsUnder(name, domain string) bool {
	own, _, _ := strings.Cut(name, "/")
	return strings.HasSuffix("."+own, "."+domain)
}
