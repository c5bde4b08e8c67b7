package discovered

import (
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// addSelected adds the other ownerless objects that the selector covers. Only kinds that every agent reads can go,
// so that a scan, which sees all kinds, says what a clean-up does.
func (s search) addSelected(protected map[*cluster.Object]bool) {
	for _, namespace := range s.lookup.Namespaces {
		for _, o := range s.cluster.In(namespace) {
			_, isProtected := protected[o]
			switch {
			case len(o.Owners) > 0 || o.Replication || isProtected || isEveryNamespaces(o) || s.found.Found(o.Ref) != nil:
			case s.lookup.ObjectSelector != nil && !o.Labels.Match(s.lookup.ObjectSelector):
			case o.Skip || !cluster.IsWatched(kube.KindOf(o.Ref)) || ramen.IsReplicationAPIGroup(o.Group):
				s.found.Add(o, v1alpha1.MarkKept, v1alpha1.MarkSelected)
			case s.isRemovable(o):
				s.found.Add(o, v1alpha1.MarkSelected, v1alpha1.MarkRemovable)
			case s.lookup.ObjectSelector == nil:
				// With no selector Ramen carries all of the namespace, and nothing says what is this workload's.
				s.found.Add(o, v1alpha1.MarkKept, v1alpha1.MarkSelected)
			default:
				s.add(o, v1alpha1.MarkSelected)
			}
		}
	}
}

// isRemovable reports what goes if the DRPC asks to remove all: that which Ramen has captured, and nobody else claims.
func (s search) isRemovable(o *cluster.Object) bool {
	if !s.lookup.RemoveAll || o.Is(kube.PVC) || o.IsDeployer() || len(s.othersClaiming(o)) > 0 || s.isAnotherDRPCs(o) {
		return false
	}
	if s.vrg == nil {
		return false
	}
	capture := s.vrg.Status.KubeObjectProtection.CaptureToRecoverFrom
	return capture != nil && o.CreatedUnix != 0 && o.CreatedUnix < capture.StartTime.Unix()
}

// isAnotherDRPCs reports an object in a namespace that another discovered application captures whole.
func (s search) isAnotherDRPCs(o *cluster.Object) bool {
	return slices.ContainsFunc(s.cluster.VRGsIn(o.Namespace), func(vrg *ramen.VRG) bool {
		_, objects := ramen.Selectors(&vrg.Spec.PVCSelector, vrg.Spec.KubeObjectProtection)
		return kube.Key(vrg) != s.lookup.VolumeGroup && vrg.Spec.KubeObjectProtection != nil && objects == nil
	})
}

// isEveryNamespaces reports what the cluster puts in each namespace by itself.
func isEveryNamespaces(o *cluster.Object) bool {
	return o.Is(kube.ConfigMap) && (o.Name == "kube-root-ca.crt" || o.Name == "openshift-service-ca.crt")
}
