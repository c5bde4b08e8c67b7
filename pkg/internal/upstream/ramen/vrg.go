package ramen

import (
	"cmp"
	"slices"
	"strings"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// The kind and the resource of a VRG.
var (
	VRGKind     = ramenv1.GroupVersion.WithKind("VolumeReplicationGroup")
	VRGResource = ramenv1.GroupVersion.WithResource("volumereplicationgroups")
	VRGs        = VRGResource.GroupResource()
)

const clusterAnnotation = "drplacementcontrol.ramendr.openshift.io/destination-cluster"

const (
	// PVCFinalizer is how Ramen holds a PVC that storage replicates.
	PVCFinalizer = "volumereplicationgroups.ramendr.openshift.io/pvc-vr-protection"
	// VolSyncFinalizer is how it holds a VolSync PVC until its final sync.
	VolSyncFinalizer = "volumereplicationgroups.ramendr.openshift.io/pvc-volsync-protection"

	ownerNameLabel      = "ramendr.openshift.io/owner-name"
	ownerNamespaceLabel = "ramendr.openshift.io/owner-namespace-name"

	dataReady            = "DataReady"
	clusterDataProtected = "ClusterDataProtected"
)

// OwnsFinalizer reports a finalizer of Ramen, or of the replication that it drives.
func OwnsFinalizer(finalizer string) bool {
	return slices.ContainsFunc(replicationAPIGroups, func(domain string) bool { return kube.IsUnder(finalizer, domain) })
}

// LabelledFor names, as namespace/name, the VRG that a PVC's labels say protects it.
func LabelledFor(pvc labels.Labels) string {
	return pvc.Get(ownerNamespaceLabel) + "/" + pvc.Get(ownerNameLabel)
}

// RefOf names a VRG that is given as namespace/name.
func RefOf(vrg string) kube.Ref {
	namespace, name, _ := strings.Cut(vrg, "/")
	return kube.Ref{Group: VRGKind.Group, Kind: VRGKind.Kind, Namespace: namespace, Name: name}
}

// IsVRG reports whether an object is one.
func IsVRG(ref kube.Ref) bool { return kube.KindOf(ref) == VRGKind.GroupKind() }

// WorkOf names the ManifestWork that carries a VRG, given as namespace/name, to its cluster.
func WorkOf(vrg string) string {
	namespace, name, _ := strings.Cut(vrg, "/")
	return name + "-" + namespace + "-vrg-mw"
}

// PromoteInWork is the JSON patch that makes the VRG in such a work primary.
const PromoteInWork = `[{"op":"replace","path":"/spec/workload/manifests/0/spec/replicationState","value":"primary"}]`

// RoleOf does not ask for status.state, which changes only after the pods are gone.
func RoleOf(vrg *VRG) v1alpha1.Role {
	observed := vrg.Status.ObservedGeneration == vrg.Generation
	switch secondary := vrg.Spec.ReplicationState == ramenv1.Secondary; {
	case secondary && observed:
		return v1alpha1.RoleSecondary
	case secondary:
		return v1alpha1.RoleDemoting
	case vrg.Spec.RunFinalSync && observed:
		return v1alpha1.RoleFinalSync
	}
	return v1alpha1.RolePrimary
}

// StateOf describes a workload's own VRG.
func StateOf(vrg *VRG) *v1alpha1.GroupState {
	state := &v1alpha1.GroupState{
		GroupRole:   v1alpha1.GroupRole{Name: vrg.Namespace + "/" + vrg.Name, Role: RoleOf(vrg)},
		Synchronous: vrg.Spec.Sync != nil,
		CleaningVMs: cleansVMs(vrg),
		Claims:      Protected(vrg),
		VolSync:     Destinations(vrg),

		LastCaptureTaken: hasTakenLastCapture(vrg),
		StopsCapturing:   stopsCapturing(vrg),
	}
	for _, pvc := range vrg.Status.ProtectedPVCs {
		if pvc.ProtectedByVolSync {
			state.VolSync = append(state.VolSync, keyOf(vrg, pvc))
		}
		if isNotReplicated(vrg, pvc) {
			state.NotReplicated = append(state.NotReplicated, keyOf(vrg, pvc))
		}
	}
	slices.Sort(state.VolSync)
	slices.Sort(state.NotReplicated)
	if capture := vrg.Status.KubeObjectProtection.CaptureToRecoverFrom; capture != nil && !capture.StartTime.IsZero() {
		state.Captured = &capture.StartTime
	}
	return state
}

func keyOf(vrg *VRG, pvc ramenv1.ProtectedPVC) string {
	return cmp.Or(pvc.Namespace, vrg.Namespace) + "/" + pvc.Name
}

// isNotReplicated goes by DataReady. On a secondary that is false for as long as the old copy stands, so there only
// the reasons count that are about the PVC's storage.
func isNotReplicated(vrg *VRG, pvc ramenv1.ProtectedPVC) bool {
	ready := meta.FindStatusCondition(pvc.Conditions, dataReady)
	if ready == nil || ready.Status != metav1.ConditionFalse {
		return false
	}
	return RoleOf(vrg) == v1alpha1.RolePrimary || ready.Reason == "PeerClassNotFound" || ready.Reason == "StorageIDNotFound"
}

// ClusterOf names the cluster that Ramen made the VRG for, if the VRG says.
func ClusterOf(vrg *VRG) string { return vrg.Annotations[clusterAnnotation] }

// Protected gives, as namespace/name and in order, the PVCs that the VRG's status names.
func Protected(vrg *VRG) []string {
	var pvcs []string
	for _, pvc := range vrg.Status.ProtectedPVCs {
		pvcs = append(pvcs, keyOf(vrg, pvc))
	}
	slices.Sort(pvcs)
	return pvcs
}

// Selectors gives what picks a workload's PVCs, and its other objects. Under a recipe neither applies, and an
// empty object selector, which takes whole namespaces, says nothing about what is the workload's.
func Selectors(pvcs *metav1.LabelSelector, protection *ramenv1.KubeObjectProtectionSpec) (pvcSelector, objectSelector *metav1.LabelSelector) {
	switch {
	case protection == nil:
		return pvcs, nil
	case protection.RecipeRef != nil:
		return nil, nil
	}
	if objects := protection.KubeObjectSelector; objects != nil && len(objects.MatchLabels)+len(objects.MatchExpressions) > 0 {
		return pvcs, objects
	}
	return pvcs, nil
}

// Made reports whether an object's labels show it to be Ramen's or VolSync's own.
func Made(objectLabels labels.Set) bool {
	return objectLabels["app.kubernetes.io/created-by"] == "volsync" || objectLabels["ramendr.openshift.io/created-by-ramen"] == "true"
}

var replicationAPIGroups = []string{ramenv1.GroupVersion.Group, "volsync.backube", "replication.storage.openshift.io"}

// IsReplicationAPIGroup reports whether an API group is that of Ramen, or of the replication that it drives.
func IsReplicationAPIGroup(apiGroup string) bool {
	return slices.Contains(replicationAPIGroups, apiGroup)
}

// Namespaces gives the namespaces whose volumes the VRG may replicate.
func Namespaces(vrg *VRG) []string {
	if protected := vrg.Spec.ProtectedNamespaces; protected != nil && len(*protected) > 0 {
		return slices.Clone(*protected)
	}
	return []string{vrg.Namespace}
}

// Destinations gives, as namespace/name, the PVCs that VolSync writes to. They rightly stay on the secondary.
func Destinations(vrg *VRG) []string {
	var pvcs []string
	for _, spec := range vrg.Spec.VolSync.RDSpec {
		pvcs = append(pvcs, keyOf(vrg, spec.ProtectedPVC))
	}
	return pvcs
}

// TrimVRG gives a copy of the VRG with just what the functions above read. Its status says much of every PVC.
func TrimVRG(vrg *VRG) *VRG {
	trimmed := &VRG{ObjectMeta: metav1.ObjectMeta{Namespace: vrg.Namespace, Name: vrg.Name, Generation: vrg.Generation}}
	if cluster := ClusterOf(vrg); cluster != "" {
		trimmed.Annotations = map[string]string{clusterAnnotation: cluster}
	}
	spec, status := vrg.Spec, vrg.Status
	trimmed.Spec = ramenv1.VolumeReplicationGroupSpec{
		ReplicationState: spec.ReplicationState, PVCSelector: spec.PVCSelector, ProtectedNamespaces: spec.ProtectedNamespaces,
		Sync: spec.Sync, RunFinalSync: spec.RunFinalSync, KubeObjectProtection: spec.KubeObjectProtection,
	}
	trimmed.Status.ObservedGeneration, trimmed.Status.KubeObjectProtection = status.ObservedGeneration, status.KubeObjectProtection
	for _, destination := range spec.VolSync.RDSpec {
		pvc := ramenv1.ProtectedPVC{Namespace: destination.ProtectedPVC.Namespace, Name: destination.ProtectedPVC.Name}
		trimmed.Spec.VolSync.RDSpec = append(trimmed.Spec.VolSync.RDSpec, ramenv1.VolSyncReplicationDestinationSpec{ProtectedPVC: pvc})
	}
	for _, pvc := range status.ProtectedPVCs {
		entry := ramenv1.ProtectedPVC{Namespace: pvc.Namespace, Name: pvc.Name, ProtectedByVolSync: pvc.ProtectedByVolSync}
		if isNotReplicated(vrg, pvc) {
			entry.Conditions = trimConditions(pvc.Conditions, dataReady)
		}
		trimmed.Status.ProtectedPVCs = append(trimmed.Status.ProtectedPVCs, entry)
	}
	trimmed.Status.State, trimmed.Status.Conditions = status.State, trimConditions(status.Conditions, autoCleanup, clusterDataProtected)
	return trimmed
}

func trimConditions(conditions []metav1.Condition, types ...string) (kept []metav1.Condition) {
	for _, c := range conditions {
		if slices.Contains(types, c.Type) {
			kept = append(kept, metav1.Condition{Type: phrase.Shared(c.Type), Status: c.Status, Reason: phrase.Shared(c.Reason), ObservedGeneration: c.ObservedGeneration})
		}
	}
	return kept
}
