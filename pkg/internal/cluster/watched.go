package cluster

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/subscription"
)

// Resource is a kind with its resource's name.
type Resource struct {
	schema.GroupKind
	Plural string
}

// GroupResource gives the resource.
func (r Resource) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Group, Resource: r.Plural}
}

func resource(group, kind, plural string) Resource {
	return Resource{GroupKind: schema.GroupKind{Group: group, Kind: kind}, Plural: plural}
}

// leaves are the watched kinds that own no pods and no PVCs.
var leaves = []Resource{
	resource("", "ConfigMap", "configmaps"),
	resource("", "Namespace", "namespaces"),
	resource("", "Service", "services"),
	resource(kube.CRD.Group, kube.CRD.Kind, "customresourcedefinitions"),
	resource("networking.k8s.io", "Ingress", "ingresses"),
	resource("route.openshift.io", "Route", "routes"),
}

// Watched are the resources that an agent reads, where its cluster has them. Never Secrets.
var Watched = append([]Resource{
	resource("", "PersistentVolumeClaim", "persistentvolumeclaims"),
	resource("", "Pod", "pods"),
	resource("", "ReplicationController", "replicationcontrollers"),
	resource("apps", "DaemonSet", "daemonsets"),
	resource("apps", "Deployment", "deployments"),
	resource("apps", "ReplicaSet", "replicasets"),
	resource("apps", "StatefulSet", "statefulsets"),
	resource("batch", "CronJob", "cronjobs"),
	resource("batch", "Job", "jobs"),
	resource("kubevirt.io", "VirtualMachine", "virtualmachines"),
	resource("kubevirt.io", "VirtualMachineInstance", "virtualmachineinstances"),
	resource("cdi.kubevirt.io", "DataVolume", "datavolumes"),
	resource("apps.openshift.io", "DeploymentConfig", "deploymentconfigs"),
	{GroupKind: ramen.VRGKind.GroupKind(), Plural: ramen.VRGs.Resource},
	{GroupKind: argocd.ApplicationKind.GroupKind(), Plural: argocd.Applications.Resource},
	{GroupKind: subscription.Kind, Plural: "subscriptions"},
	{GroupKind: subscription.StatusKind, Plural: "subscriptionstatuses"},
	{GroupKind: subscription.ReleaseKind, Plural: "helmreleases"},
	{GroupKind: ocm.AppliedWorkKind, Plural: "appliedmanifestworks"},
}, leaves...)

// IsWatched reports whether every agent reads a kind.
func IsWatched(kind schema.GroupKind) bool {
	return slices.ContainsFunc(Watched, func(r Resource) bool { return r.GroupKind == kind })
}

func isLeaf(kind schema.GroupKind) bool {
	return kind == kube.Secret || slices.ContainsFunc(leaves, func(r Resource) bool { return r.GroupKind == kind })
}

// Interest says how much of a cluster the present questions need.
type Interest struct {
	// LabelKeys are the tracking labels in use, in order.
	LabelKeys []string
	// Untracked keeps what no tool has marked too, with its labels and its pod templates.
	Untracked bool
	// Scopes reads, from saved CRDs, which kinds are cluster-scoped.
	Scopes bool
	// AllPods keeps the pods that use no PVC too.
	AllPods bool
}

// With gives the interest that also covers these tracking labels.
func (i Interest) With(labelKeys ...string) Interest {
	keys := slices.DeleteFunc(slices.Concat(i.LabelKeys, labelKeys, []string{argocd.DefaultLabelKey}), func(key string) bool { return key == "" })
	slices.Sort(keys)
	i.LabelKeys = slices.Compact(keys)
	return i
}

// Covers reports whether what was kept for this interest serves another too.
func (i Interest) Covers(other Interest) bool {
	return (i.Untracked || !other.Untracked) && slices.Equal(i.LabelKeys, i.With(other.LabelKeys...).LabelKeys)
}
