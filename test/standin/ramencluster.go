package standin

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

const (
	// ClaimProtection is the finalizer by which Ramen holds a claim until storage has demoted it.
	ClaimProtection = "volumereplicationgroups.ramendr.openshift.io/pvc-vr-protection"
	groupProtection = "volumereplicationgroups.ramendr.openshift.io/vrg-protection"

	// ClusterDataProtected is the condition of a group, and of each of its claims, that a failover could restore it.
	ClusterDataProtected = "ClusterDataProtected"
	kubeObjectsReady     = "KubeObjectsReady"
)

type (
	group = ramenv1.VolumeReplicationGroup
	claim = corev1.PersistentVolumeClaim
)

// RamenCluster is a stand-in for Ramen's operator on a managed cluster, with the storage and the Velero that it drives.
type RamenCluster struct {
	Cluster *kube.API
	Store   *S3
}

// Start runs the stand-in until ctx ends.
func (r RamenCluster) Start(ctx context.Context) {
	protecting := func(ctx context.Context, o client.Object) (keys []key) {
		var groups ramenv1.VolumeReplicationGroupList
		_ = r.Cluster.Cache.List(ctx, &groups, client.UnsafeDisableDeepCopy)
		for i := range groups.Items {
			if g := &groups.Items[i]; slices.Contains(namespacesOf(g), o.GetNamespace()) {
				keys = append(keys, client.ObjectKeyFromObject(g))
			}
		}
		return keys
	}
	loop(ctx, "ramen-cluster", r.sync, on(r.Cluster, &group{}, itself), on(r.Cluster, &claim{}, protecting), on(r.Cluster, &corev1.Pod{}, protecting))
}

func namespacesOf(g *group) []string {
	if protected := g.Spec.ProtectedNamespaces; protected != nil && len(*protected) > 0 {
		return *protected
	}
	return []string{g.Namespace}
}

func (r RamenCluster) sync(ctx context.Context, name key) error {
	var g group
	// A stale group would have what it restored once restored again.
	if err := r.Cluster.Get(ctx, name, &g); err != nil {
		return client.IgnoreNotFound(err)
	}
	claims, used, err := r.claimsOf(ctx, &g)
	if err != nil {
		return err
	}
	before := g.Status.DeepCopy()
	settled, err := r.protect(ctx, &g, claims, used)
	switch {
	case err != nil:
		return err
	case g.DeletionTimestamp != nil:
		if settled && controllerutil.RemoveFinalizer(&g, groupProtection) {
			return client.IgnoreNotFound(r.Cluster.Update(ctx, &g))
		}
		return nil
	case g.Spec.ReplicationState == ramenv1.Primary:
		err = r.asPrimary(ctx, &g, claims)
	default:
		asSecondary(&g, settled)
	}
	g.Status.ObservedGeneration = g.Generation
	if err != nil || equality.Semantic.DeepEqual(before, &g.Status) {
		return err
	}
	return r.Cluster.Status().Update(ctx, &g)
}

// claimsOf gives the claims that the group selects, and which of them a pod names.
func (r RamenCluster) claimsOf(ctx context.Context, g *group) (claims []claim, used map[key]bool, err error) {
	selector, err := metav1.LabelSelectorAsSelector(&g.Spec.PVCSelector)
	if err != nil {
		return nil, nil, err
	}
	used = map[key]bool{}
	for _, namespace := range namespacesOf(g) {
		var selected corev1.PersistentVolumeClaimList
		var pods corev1.PodList
		err = errors.Join(err, r.Cluster.Cache.List(ctx, &pods, client.InNamespace(namespace)),
			r.Cluster.Cache.List(ctx, &selected, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: selector}))
		claims = append(claims, selected.Items...)
		for _, pod := range pods.Items {
			for _, volume := range pod.Spec.Volumes {
				if volume.PersistentVolumeClaim != nil {
					used[key{Namespace: namespace, Name: volume.PersistentVolumeClaim.ClaimName}] = true
				}
			}
		}
	}
	slices.SortFunc(claims, func(a, b claim) int { return strings.Compare(a.Namespace+"/"+a.Name, b.Namespace+"/"+b.Name) })
	return claims, used, err
}

// protect holds and lets go of claims, and lists those held. It reports whether none waits to be demoted.
func (r RamenCluster) protect(ctx context.Context, g *group, claims []claim, used map[key]bool) (settled bool, err error) {
	primary, inFinalSync := g.Spec.ReplicationState == ramenv1.Primary, g.Spec.PrepareForFinalSync || g.Spec.RunFinalSync
	known, version := g.Status.ProtectedPVCs, RamenVersion(g.Annotations[RamenVersionAnnotation])
	g.Status.ProtectedPVCs, settled = nil, true
	for _, c := range claims {
		deleted, idle := c.DeletionTimestamp != nil, !used[client.ObjectKeyFromObject(&c)]
		// Only a failover demotes a claim that is still wanted.
		demoted := idle && c.Labels[NotDemoted] == "" && (deleted || g.Spec.Action == ramenv1.VRGActionFailover)
		// Older Ramen holds a demoted claim until its group goes. Newer lets go, but is not ready until the claim is deleted.
		released := demoted && (version == NewerRamen || version == PlainRamen && deleted)
		settled = settled && (primary || demoted && (deleted || version != NewerRamen || g.DeletionTimestamp != nil))
		var changed bool
		switch {
		case g.DeletionTimestamp != nil && (primary || demoted), deleted && primary && idle && !inFinalSync, !primary && released:
			changed = controllerutil.RemoveFinalizer(&c, ClaimProtection)
		case primary && !deleted:
			changed = controllerutil.AddFinalizer(&c, ClaimProtection)
		}
		if changed {
			err = errors.Join(err, client.IgnoreNotFound(r.Cluster.Update(ctx, &c)))
		}
		if controllerutil.ContainsFinalizer(&c, ClaimProtection) {
			g.Status.ProtectedPVCs = append(g.Status.ProtectedPVCs, protectedClaim(&c, known))
		}
	}
	return settled, err
}

func protectedClaim(c *claim, known []ramenv1.ProtectedPVC) ramenv1.ProtectedPVC {
	if i := slices.IndexFunc(known, func(p ramenv1.ProtectedPVC) bool { return p.Namespace == c.Namespace && p.Name == c.Name }); i >= 0 {
		return known[i]
	}
	return ramenv1.ProtectedPVC{
		Namespace: c.Namespace, Name: c.Name, Labels: c.Labels, StorageClassName: c.Spec.StorageClassName, AccessModes: c.Spec.AccessModes,
		Conditions: []metav1.Condition{conditionOf(ClusterDataProtected, true, "Uploaded", 0)},
	}
}

func asSecondary(g *group, settled bool) {
	g.Status.State, g.Status.FinalSyncComplete, g.Status.PrepareForFinalSyncComplete = ramenv1.UnknownState, false, false
	if settled {
		g.Status.State = ramenv1.SecondaryState
	}
	meta.RemoveStatusCondition(&g.Status.Conditions, kubeObjectsReady)
	meta.SetStatusCondition(&g.Status.Conditions, conditionOf(ClusterDataProtected, true, "Unused", g.Generation))
}

// asPrimary restores what the last primary saved, and then saves its own. With RBD alone a final sync ends at once.
func (r RamenCluster) asPrimary(ctx context.Context, g *group, claims []claim) (err error) {
	version, whole := RamenVersion(g.Annotations[RamenVersionAnnotation]), true
	if version != PlainRamen {
		if g.Status.State != ramenv1.PrimaryState && slices.ContainsFunc(claims, func(c claim) bool { return c.DeletionTimestamp != nil }) {
			return errors.New("a claim that is to be restored is still being deleted")
		}
		if whole, err = r.restoreAndSave(ctx, g, claims); err != nil {
			return err
		}
	}
	// Newer Ramen reports the promotion before it has restored the objects.
	if g.Status.State = ramenv1.UnknownState; whole || version == NewerRamen {
		g.Status.State = ramenv1.PrimaryState
	}
	g.Status.PrepareForFinalSyncComplete, g.Status.FinalSyncComplete = g.Spec.PrepareForFinalSync || g.Spec.RunFinalSync, g.Spec.RunFinalSync
	meta.SetStatusCondition(&g.Status.Conditions, conditionOf(ClusterDataProtected, whole, "Uploaded", g.Generation))
	return nil
}

// restoreAndSave captures a discovered application's objects once, where Ramen does so again every five minutes.
func (r RamenCluster) restoreAndSave(ctx context.Context, g *group, claims []claim) (whole bool, err error) {
	path, protection := g.Namespace+"/"+g.Name+"/", g.Spec.KubeObjectProtection
	if meta.IsStatusConditionTrue(g.Status.Conditions, kubeObjectsReady) {
		return true, r.saveClaims(path+"claims", claims)
	}
	if whole = true; g.Spec.Action == "" {
		err = r.saveClaims(path+"claims", claims)
	} else if _, err = r.Store.restore(ctx, path+"claims", r.Cluster); err == nil && protection != nil {
		whole, err = r.Store.restore(ctx, path+"objects", r.Cluster)
	}
	meta.SetStatusCondition(&g.Status.Conditions, conditionOf(kubeObjectsReady, whole, "KubeObjectsRestored", g.Generation))
	if g.Status.KubeObjectProtection.CaptureToRecoverFrom = nil; err != nil || !whole || protection == nil {
		return whole, err
	}
	began := metav1.Now()
	objects, err := capture(ctx, r.Cluster, namespacesOf(g), protection.KubeObjectSelector)
	if err != nil {
		return false, err
	}
	g.Status.KubeObjectProtection.CaptureToRecoverFrom = &ramenv1.KubeObjectsCaptureIdentifier{
		Number: 1, StartTime: began, EndTime: metav1.Now(), StartGeneration: g.Generation,
	}
	return true, r.Store.save(path+"objects", objects)
}

// saveClaims keeps Argo CD's marks, so a restored claim names the old cluster's Application until the next sync.
func (r RamenCluster) saveClaims(path string, claims []claim) error {
	var objects []unstructured.Unstructured
	for _, c := range claims {
		saved := c.DeepCopy()
		saved.APIVersion, saved.Kind, saved.Spec.VolumeName = "v1", "PersistentVolumeClaim", ""
		saved.DeletionTimestamp, saved.DeletionGracePeriodSeconds = nil, nil
		maps.DeleteFunc(saved.Annotations, func(name, _ string) bool { return strings.Contains(name, "kubernetes.io/") })
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(saved)
		if err != nil {
			return err
		}
		objects = append(objects, unstructured.Unstructured{Object: content})
	}
	if len(objects) == 0 {
		return nil
	}
	return r.Store.save(path, objects)
}
