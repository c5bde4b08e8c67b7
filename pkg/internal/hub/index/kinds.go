package index

import (
	"reflect"
	"slices"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/subscription"
)

// Feature is a set of kinds that a hub has together, or not at all. Several are joined with |.
type Feature int

// The features.
const (
	// Base is OCM's kinds and our own, without which nothing can run.
	Base Feature = 1 << iota
	ArgoCD
	Ramen
	Governance
	Backups
	Subscriptions
	PlacementRules
	// Views is ACM's ManagedClusterView, which is written to and never cached.
	Views
)

// Has reports whether all these features are among f.
func (f Feature) Has(features Feature) bool { return f&features == features }

// Part says for what a kind is read. Several are joined with |.
type Part int

// The parts.
const (
	// Workloads is what workloads are derived and judged from.
	Workloads Part = 1 << iota
	Policies
	// AddOns is the ManagedClusterAddOns and their inventories.
	AddOns
	Cleanups
	// Works is the names of the ManifestWorks.
	Works
	Moves
	KeepRequests
	// DRPCs is the part of Workloads that a tenant may read.
	DRPCs
)

// Kind is one kind that is read on the hub.
type Kind struct {
	schema.GroupVersionKind
	Resource string
	// Blank is a nil pointer of the kind's type.
	Blank   metav1.Object
	Feature Feature
	Part    Part
	// Name and Label narrow what is read: to objects of that name, and to those that have that label.
	Name, Label string
}

// Kinds declares all that is read on a hub. Discovery, the cache, its indexes and watches, and snapshots follow it.
var Kinds = []Kind{
	{GroupVersionKind: ramenv1.GroupVersion.WithKind("DRPlacementControl"), Resource: "drplacementcontrols", Blank: (*ramen.DRPC)(nil), Feature: Ramen, Part: Workloads | DRPCs},
	{GroupVersionKind: ramenv1.GroupVersion.WithKind("DRPolicy"), Resource: "drpolicies", Blank: (*ramen.Policy)(nil), Feature: Ramen, Part: Workloads},
	{GroupVersionKind: argocd.ApplicationKind, Resource: "applications", Blank: (*argocd.Application)(nil), Feature: ArgoCD, Part: Workloads},
	{GroupVersionKind: argocd.GroupVersion.WithKind("ApplicationSet"), Resource: "applicationsets", Blank: (*argocd.ApplicationSet)(nil), Feature: ArgoCD, Part: Workloads},
	{GroupVersionKind: argocd.GroupVersion.WithKind("AppProject"), Resource: "appprojects", Blank: (*argocd.AppProject)(nil), Feature: ArgoCD, Part: Workloads},
	{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("ConfigMap"), Resource: "configmaps", Blank: (*corev1.ConfigMap)(nil), Feature: Base, Part: Workloads,
		Name: argocd.SettingsName},
	{GroupVersionKind: subscription.GroupVersion.WithKind(subscription.Kind.Kind), Resource: "subscriptions", Blank: (*subscription.Subscription)(nil),
		Feature: Subscriptions, Part: Workloads},
	{GroupVersionKind: subscription.GroupVersion.WithKind(subscription.RuleKind), Resource: "placementrules", Blank: (*subscription.PlacementRule)(nil),
		Feature: PlacementRules, Part: Workloads},
	{GroupVersionKind: clusterv1.SchemeGroupVersion.WithKind("ManagedCluster"), Resource: "managedclusters", Blank: (*ocm.Cluster)(nil), Feature: Base, Part: Workloads},
	{GroupVersionKind: clusterv1beta1.SchemeGroupVersion.WithKind("Placement"), Resource: "placements", Blank: (*ocm.Placement)(nil), Feature: Base, Part: Workloads},
	{GroupVersionKind: clusterv1beta1.SchemeGroupVersion.WithKind("PlacementDecision"), Resource: "placementdecisions", Blank: (*ocm.Decision)(nil),
		Feature: Base, Part: Workloads},
	{GroupVersionKind: clusterv1beta1.SchemeGroupVersion.WithKind("BackupSchedule"), Resource: "backupschedules", Blank: (*ocm.BackupSchedule)(nil),
		Feature: Backups, Part: Workloads},
	{GroupVersionKind: ocm.PolicyKind, Resource: "policies", Blank: (*metav1.PartialObjectMetadata)(nil), Feature: Governance, Part: Policies, Label: ocm.RootPolicyLabel},
	{GroupVersionKind: addonv1alpha1.SchemeGroupVersion.WithKind("ManagedClusterAddOn"), Resource: "managedclusteraddons", Blank: (*ocm.AddOn)(nil),
		Feature: Base, Part: AddOns, Name: v1alpha1.AddOnName},
	{GroupVersionKind: v1alpha1.GroupVersion.WithKind("WorkloadInventory"), Resource: "workloadinventories", Blank: (*v1alpha1.WorkloadInventory)(nil),
		Feature: Base, Part: AddOns},
	{GroupVersionKind: v1alpha1.GroupVersion.WithKind("FailoverCleanup"), Resource: "failovercleanups", Blank: (*v1alpha1.FailoverCleanup)(nil), Feature: Base, Part: Cleanups},
	{GroupVersionKind: v1alpha1.GroupVersion.WithKind("WorkloadMove"), Resource: "workloadmoves", Blank: (*v1alpha1.WorkloadMove)(nil), Feature: Base, Part: Moves},
	{GroupVersionKind: v1alpha1.GroupVersion.WithKind("KeepRequest"), Resource: "keeprequests", Blank: (*v1alpha1.KeepRequest)(nil), Feature: Base, Part: KeepRequests},
	{GroupVersionKind: workv1.SchemeGroupVersion.WithKind("ManifestWork"), Resource: "manifestworks", Blank: (*ocm.Work)(nil), Feature: Base, Part: Works},
}

// KindOf finds the declaration of an object's type, which may be a nil pointer. It panics for one that has none.
func KindOf(o metav1.Object) Kind {
	return Kinds[slices.IndexFunc(Kinds, func(k Kind) bool { return reflect.TypeOf(k.Blank) == reflect.TypeOf(o) })]
}

// Object is what a client takes.
type Object interface {
	metav1.Object
	runtime.Object
}

// New gives an empty object of the kind.
func (k Kind) New() Object {
	o := reflect.New(reflect.TypeOf(k.Blank).Elem()).Interface().(Object)
	if partial, ok := o.(*metav1.PartialObjectMetadata); ok {
		partial.SetGroupVersionKind(k.GroupVersionKind)
	}
	return o
}

// MetadataOnly reports a kind of which a snapshot needs no more.
func (k Kind) MetadataOnly() bool { return k.Part == Policies || k.Part == Works }
