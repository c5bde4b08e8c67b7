package snapshot

import (
	"context"
	"maps"
	"reflect"
	"slices"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot/load"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Parts chooses what is read of a hub.
type Parts int

// The parts, to be joined with |.
const (
	// Workloads is what workloads are derived and judged from.
	Workloads Parts = 1 << iota
	Policies
	// AddOn is the ManagedClusterAddOns.
	AddOn
	Cleanups
)

type hubKind struct {
	Need
	part Parts
	// blank is a nil pointer of the kind's type.
	blank metav1.Object
}

var hubKinds = []hubKind{
	{Need{Kind: ramenv1.GroupVersion.WithKind("DRPlacementControl"), Resource: "drplacementcontrols"}, Workloads, (*ramen.DRPC)(nil)},
	{Need{Kind: ramenv1.GroupVersion.WithKind("DRPolicy"), Resource: "drpolicies"}, Workloads, (*ramen.Policy)(nil)},
	{Need{Kind: argocd.ApplicationKind, Resource: "applications"}, Workloads, (*argocd.Application)(nil)},
	{Need{Kind: argocd.GroupVersion.WithKind("ApplicationSet"), Resource: "applicationsets"}, Workloads, (*argocd.ApplicationSet)(nil)},
	{Need{Kind: argocd.GroupVersion.WithKind("AppProject"), Resource: "appprojects"}, Workloads, (*argocd.AppProject)(nil)},
	{Need{Kind: corev1.SchemeGroupVersion.WithKind("ConfigMap"), Resource: "configmaps", Name: argocd.SettingsName}, Workloads, (*corev1.ConfigMap)(nil)},
	{Need{Kind: clusterv1.SchemeGroupVersion.WithKind("ManagedCluster"), Resource: "managedclusters"}, Workloads, (*ocm.Cluster)(nil)},
	{Need{Kind: clusterv1beta1.SchemeGroupVersion.WithKind("Placement"), Resource: "placements"}, Workloads, (*ocm.Placement)(nil)},
	{Need{Kind: clusterv1beta1.SchemeGroupVersion.WithKind("PlacementDecision"), Resource: "placementdecisions"}, Workloads, (*ocm.Decision)(nil)},
	{Need{Kind: clusterv1beta1.SchemeGroupVersion.WithKind("BackupSchedule"), Resource: "backupschedules"}, Workloads, (*ocm.BackupSchedule)(nil)},
	{Need{Kind: ocm.PolicyKind, Resource: "policies", Labels: ocm.RootPolicyLabel}, Policies, (*metav1.PartialObjectMetadata)(nil)},
	{Need{Kind: addonv1alpha1.SchemeGroupVersion.WithKind("ManagedClusterAddOn"), Resource: "managedclusteraddons", Name: v1alpha1.AddOnName},
		AddOn, (*ocm.AddOn)(nil)},
	{Need{Kind: v1alpha1.GroupVersion.WithKind("FailoverCleanup"), Resource: "failovercleanups"}, Cleanups, (*v1alpha1.FailoverCleanup)(nil)},
}

// Hub is a hub's objects. It implements index.Store.
type Hub struct {
	objects latest[hubKey, metav1.Object]
	keyed   map[hubKey][]metav1.Object
	// Problems says what makes the snapshot incomplete.
	Problems []string
}

// hubKey is a kind with a name, or with a key of package index.
type hubKey struct {
	kind            reflect.Type
	namespace, name string
}

// ReadHub reads those parts of a hub.
func ReadHub(ctx context.Context, source Source, parts Parts) (*Hub, error) {
	kinds := map[schema.GroupKind]hubKind{}
	var needs []Need
	for _, kind := range hubKinds {
		if kind.part&parts != 0 {
			kinds[kind.Kind.GroupKind()], needs = kind, append(needs, kind.Need)
		}
	}
	wanted := func(group schema.GroupKind, name string) (hubKind, bool) {
		kind, ok := kinds[group]
		return kind, ok && (kind.Name == "" || kind.Name == name)
	}
	h := &Hub{objects: newLatest[hubKey, metav1.Object]()}
	problems, err := read(ctx, source, load.Reader{
		Whole: func(group schema.GroupKind, name string) bool {
			kind, ok := wanted(group, name)
			return ok && kind.part != Policies
		},
		Visit: func(o *load.Object) error {
			if kind, ok := wanted(o.Kind, o.Meta.Name); ok {
				return h.add(kind, o)
			}
			return nil
		},
	}, needs)
	h.Problems = slices.AppendSeq(problems, maps.Values(h.objects.doubts))
	h.buildIndex()
	return h, err
}

func (h *Hub) add(kind hubKind, o *load.Object) error {
	value := reflect.New(reflect.TypeOf(kind.blank).Elem()).Interface().(metav1.Object)
	if policy, ok := value.(*metav1.PartialObjectMetadata); ok {
		policy.ObjectMeta = o.Meta
	} else if err := o.Decode(value); err != nil {
		return err
	}
	index.Trim(value)
	// The items of a typed list have no kind, and are no different for that.
	value.(interface{ GetObjectKind() schema.ObjectKind }).GetObjectKind().SetGroupVersionKind(kind.Kind)
	h.objects.put(hubKey{reflect.TypeOf(value), o.Meta.Namespace, o.Meta.Name}, o, value)
	return nil
}

func (h *Hub) buildIndex() {
	h.keyed = map[hubKey][]metav1.Object{}
	for key, o := range h.objects.copies {
		for _, name := range slices.Compact(slices.Sorted(slices.Values(append(index.Keys(o.value), "")))) {
			h.keyed[hubKey{kind: key.kind, name: name}] = append(h.keyed[hubKey{kind: key.kind, name: name}], o.value)
		}
	}
}

// View answers the rules' questions.
func (h *Hub) View() index.View { return index.View{Store: h} }

// Get implements index.Store.
func (h *Hub) Get(kind metav1.Object, namespace, name string) metav1.Object {
	return h.objects.copies[hubKey{reflect.TypeOf(kind), namespace, name}].value
}

// Find implements index.Store.
func (h *Hub) Find(kind metav1.Object, key string) []metav1.Object {
	return h.keyed[hubKey{kind: reflect.TypeOf(kind), name: key}]
}
