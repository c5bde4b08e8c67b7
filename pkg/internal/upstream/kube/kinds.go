package kube

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
)

// These groups belong to Kubernetes' own projects and are defined by CRDs all the same.
var customKubernetesGroups = []string{"gateway.networking.k8s.io", "snapshot.storage.k8s.io", "groupsnapshot.storage.k8s.io", "autoscaling.k8s.io"}

// OpenShift serves these groups, under openshift.io, from API servers of its own.
var openShiftGroups = []string{"apps", "authorization", "build", "image", "oauth", "project", "quota", "route", "security", "template", "user"}

// IsCustom reports whether a kind has a well-formed name that only a CRD can define. A CRD's group has a dot.
func IsCustom(kind schema.GroupKind) bool {
	openShiftGroup, _ := strings.CutSuffix(kind.Group, ".openshift.io")
	kubernetes := strings.HasSuffix("."+kind.Group, ".k8s.io") || strings.HasSuffix("."+kind.Group, ".kubernetes.io")
	return IsWellFormed(kind) && strings.Contains(kind.Group, ".") && !slices.Contains(openShiftGroups, openShiftGroup) &&
		(!kubernetes || slices.Contains(customKubernetesGroups, kind.Group))
}

// IsWellFormed reports whether a kind's name could be real, and so is no wildcard and no subresource.
func IsWellFormed(kind schema.GroupKind) bool {
	return len(validation.IsDNS1035Label(strings.ToLower(kind.Kind))) == 0 && (kind.Group == "" || len(validation.IsDNS1123Subdomain(kind.Group)) == 0)
}

// Plurals gives the resource names that a kind may have. A role for a resource that does not exist allows
// nothing, so the hub need not wait for a cluster to say which it is, unless it is none of these.
func Plurals(kind string) []string {
	name := strings.ToLower(kind)
	plurals := []string{name + "s", name + "es", name}
	if stem, found := strings.CutSuffix(name, "y"); found {
		plurals = append(plurals, stem+"ies")
	}
	return plurals
}

// IsGuarded reports the kinds that the agent is never allowed to delete, whatever the spelling: Secrets, Namespaces and RBAC.
func IsGuarded(kind schema.GroupKind) bool {
	if kind.Group == "" {
		return slices.ContainsFunc(Plurals(kind.Kind), func(plural string) bool {
			return plural == "secrets" || plural == "namespaces" || plural == "serviceaccounts"
		})
	}
	return slices.Contains([]string{"rbac.authorization.k8s.io", "authorization.openshift.io", "project.openshift.io"}, kind.Group)
}

// Kubectl gives a command for one object on a cluster, quoted for a message.
func Kubectl(cluster, verb string, ref Ref, more ...string) string {
	words := append([]string{"kubectl", verb, "--context", cluster, "-n", ref.Namespace, kubectlName(ref), ref.Name}, more...)
	for i, word := range words {
		words[i] = phrase.Shell(word)
	}
	return "`" + strings.Join(words, " ") + "`"
}

// kubectlName gives the name by which kubectl knows an object's kind. Several products have an Application and a
// Subscription, and their manuals write those in the plural.
func kubectlName(ref Ref) string {
	name := strings.ToLower(ref.Kind)
	if name == "application" || name == "subscription" {
		name += "s"
	}
	return strings.TrimSuffix(name+"."+ref.Group, ".")
}
