package check

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot/load"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/csi"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// storage is what tells beforehand that a cluster could take no snapshot.
type storage struct {
	classes []csi.Class
	// drivers has each PV's CSI driver, and quotas each namespace's.
	drivers map[string]string
	quotas  map[string][]corev1.ResourceQuota
}

func newStorage() *storage {
	return &storage{drivers: map[string]string{}, quotas: map[string][]corev1.ResourceQuota{}}
}

func (s *storage) reading(source snapshot.Source) snapshot.Source {
	source = reading(source, csi.ClassKind, func(class csi.Class) { s.classes = append(s.classes, class) })
	source = reading(source, corev1.SchemeGroupVersion.WithKind("PersistentVolume"), func(pv corev1.PersistentVolume) { s.drivers[pv.Name] = csi.DriverOf(&pv) })
	return reading(source, corev1.SchemeGroupVersion.WithKind("ResourceQuota"), func(quota corev1.ResourceQuota) {
		s.quotas[quota.Namespace] = append(s.quotas[quota.Namespace], quota)
	})
}

func reading[T any](source snapshot.Source, kind schema.GroupVersionKind, keep func(T)) snapshot.Source {
	return alsoReading{Source: source, need: snapshot.Need{Kind: kind}, read: func(o *load.Object) error {
		var value T
		err := o.Decode(&value)
		keep(value)
		return err
	}}
}

// foresee answers as the agent would, for the causes that are known today. It gives the PVCs too.
func (s *storage) foresee(home *cluster.Cluster, keep judge.Keep) (pvcs []kube.Ref, answer *v1alpha1.KeepRequest) {
	targets := slices.Clone(keep.PVCs)
	for _, pvc := range home.ProtectedBy(home.VRG(keep.VRG)) {
		if target := (v1alpha1.Target{Resource: pvc.Ref, UID: pvc.UID}); !slices.Contains(targets, target) && home.HoldsData(pvc) {
			targets = append(targets, target)
		}
	}
	answer = &v1alpha1.KeepRequest{}
	taken := map[string]int64{}
	for _, target := range targets {
		pvcs = append(pvcs, target.Resource)
		taken[target.Namespace]++
		if why := s.whyNot(home.Get(target.Resource), taken[target.Namespace]); why != "" {
			answer.Status.Volumes = append(answer.Status.Volumes,
				v1alpha1.KeptVolume{Namespace: target.Namespace, PVC: target.Name, UID: target.UID, Result: v1alpha1.ResultMissed, Why: why})
		}
	}
	return pvcs, answer
}

// whyNot is about the nth snapshot that a move would add to its namespace.
func (s *storage) whyNot(pvc *cluster.Object, nth int64) string {
	if pvc == nil {
		return ""
	}
	if len(s.classes) == 0 {
		return "the cluster has no VolumeSnapshotClass, or no VolumeSnapshot CRDs; install the CSI snapshot controller, and create a class"
	}
	if driver, known := s.drivers[cluster.BodyOf[cluster.Volumes](pvc).Volume]; known {
		if _, err := csi.ClassFor(driver, s.classes); err != nil {
			return err.Error()
		}
	}
	for _, quota := range s.quotas[pvc.Namespace] {
		used := quota.Status.Used[csi.SnapshotQuota]
		if hard, limited := quota.Spec.Hard[csi.SnapshotQuota]; limited && used.Value()+nth > hard.Value() {
			return "ResourceQuota " + kube.Key(&quota) + " has no room for it"
		}
	}
	return ""
}
