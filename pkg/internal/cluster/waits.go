package cluster

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Waits names what Ramen waits for before it can be done with a VRG that a workload has left. It says only what is
// seen to be so, and is empty when nothing is in the way.
func (c *Cluster) Waits(vrgKey string) string {
	vrg := c.VRG(vrgKey)
	switch {
	case vrg == nil:
		return ""
	case ramen.RoleOf(vrg) == v1alpha1.RolePrimary:
		return "VolumeReplicationGroup " + vrgKey + " is still primary."
	}
	var sentences []string
	for _, pvc := range c.ProtectedBy(vrg) {
		if wait := c.waitFor(vrg, pvc); wait != "" {
			sentences = append(sentences, "PVC "+pvc.Key()+" "+wait+".")
		}
	}
	const shown = 3
	if more := len(sentences) - shown; more > 0 {
		sentences = append(sentences[:shown], fmt.Sprintf("So it is with %s.", phrase.Count(more, "more PVC")))
	}
	return strings.Join(sentences, " ")
}

// HasPVCsToDelete reports whether a VRG still has a PVC that is not terminating, and that does not rightly stay on a secondary.
func (c *Cluster) HasPVCsToDelete(vrg *ramen.VRG) bool {
	return slices.ContainsFunc(c.ProtectedBy(vrg), func(pvc *Object) bool { return !pvc.Terminating && !c.IsVolSyncs(vrg, pvc) })
}

func (c *Cluster) waitFor(vrg *ramen.VRG, pvc *Object) string {
	var pods []kube.Ref
	for _, pod := range c.PodsOf(pvc) {
		pods = append(pods, pod.Ref)
	}
	switch {
	case len(pods) > 0:
		return "is in use by " + phrase.List(pods)
	case pvc.Terminating:
		return "is being deleted, and is held by finalizer " + strings.Join(ptr.Deref(pvc.finalizers, nil), " and ")
	case c.IsVolSyncs(vrg, pvc) && !c.FinalSyncAwaits(vrg, pvc):
		return ""
	case pvc.Restored:
		return "was restored from a snapshot, and so is never deleted; keep the VRG from selecting it, or delete it"
	case pvc.Skip:
		return "has not been deleted, since it has the annotation " + v1alpha1.SkipAnnotation
	}
	return "has not been deleted"
}
