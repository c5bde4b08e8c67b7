package cluster

import (
	"slices"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/subscription"
)

// This file is about the PVCs that Ramen waits for, and that the deploying tool does not delete.

// AddLeftPVCs adds each PVC that the workload's VRG protects, and that would not go with the objects so far.
func (c *Copy) AddLeftPVCs() {
	vrg := c.cluster.VRG(c.lookup.VolumeGroup)
	for _, pvc := range c.protectedPVCs(vrg) {
		switch {
		case c.Goes(pvc.Ref), c.isASiblings(pvc):
		case c.cluster.IsVolSyncs(vrg, pvc) && !c.cluster.FinalSyncAwaits(vrg, pvc):
			c.Add(pvc, v1alpha1.MarkUntracked)
		default:
			c.addLeft(pvc)
		}
	}
}

// protectedPVCs goes by the question once the VRG is gone, as older Ramen deletes it in the middle of a clean-up.
func (c *Copy) protectedPVCs(vrg *ramen.VRG) (pvcs []*Object) {
	if vrg != nil {
		return c.cluster.ProtectedBy(vrg)
	}
	for _, key := range c.lookup.Claims {
		namespace, name, _ := strings.Cut(key, "/")
		if pvc := c.cluster.Get(kube.Ref{Kind: kube.PVC.Kind, Namespace: namespace, Name: name}); pvc != nil {
			pvcs = append(pvcs, pvc)
		}
	}
	return pvcs
}

func (c *Copy) addLeft(pvc *Object) {
	marks := []v1alpha1.Mark{v1alpha1.MarkLeft}
	// Where a DRPC has several workloads, one clean-up is enough for the PVCs that are nobody's.
	isFirst := len(c.lookup.Siblings) == 0 || c.lookup.Application < slices.Min(c.lookup.Siblings)
	if isFirst && !pvc.Skip {
		marks = append(marks, v1alpha1.MarkAwaited)
	}
	if pvc.Confirm {
		marks = append(marks, v1alpha1.MarkConfirm)
	}
	found := c.Add(pvc, marks...)
	// Add has taken it for one that goes, and so has replaced what the tool's rules said of it.
	if pvc.Skip || pvc.MeantToStay {
		found.Marks = append(found.Marks, v1alpha1.MarkKept)
	}
	for _, by := range c.othersClaiming(pvc) {
		c.Share(pvc.Ref, by)
	}
}

// isASiblings reports a PVC that another workload of the same DRPC deploys, owns or uses.
func (c *Copy) isASiblings(pvc *Object) bool {
	if len(c.lookup.Siblings) == 0 {
		return false
	}
	tops := append(c.cluster.UsersOf(pvc), c.cluster.TopOf(pvc))
	return slices.ContainsFunc(tops, func(top Top) bool {
		return slices.ContainsFunc(c.lookup.Siblings, top.Last.belongsTo)
	})
}

// belongsTo reports whether an object is the deployer of this name, or has its mark.
func (o *Object) belongsTo(deployer string) bool {
	_, subscribed, _ := strings.Cut(o.Hosting, "/")
	return o.IsDeployer() && o.Name == deployer || subscribed == deployer || isTrackedAs(o.Application, deployer) ||
		slices.ContainsFunc(o.Instances, func(label Label) bool { return isTrackedAs(label.Value, deployer) })
}

// isTrackedAs also knows the form namespace_name, of an Application outside its Argo CD's namespace.
func isTrackedAs(mark, application string) bool {
	return mark == application || strings.HasSuffix(mark, "_"+application)
}

// othersClaiming names whatever else has a say in a PVC. An empty selector takes in a whole namespace.
func (c *Copy) othersClaiming(pvc *Object) (others []string) {
	for _, vrg := range c.cluster.VRGsOf(pvc) {
		if vrg.Name != c.lookup.VolumeGroup {
			others = append(others, "VolumeReplicationGroup "+vrg.Name)
		}
	}
	if deployer := c.otherDeployerOf(pvc); deployer != "" {
		others = append(others, deployer)
	}
	if top := c.cluster.TopOf(pvc); top.Last != pvc && !top.Replication && c.Outlasts(top.Last) {
		others = append(others, "its owner, "+top.Ref().String())
	}
	for _, top := range c.cluster.UsersOf(pvc) {
		// A pod with no owner only delays the deletion, and a note names it.
		isBarePod := top.Last.Is(kube.Pod) && top.Missing == nil
		if !isBarePod && c.Outlasts(top.Last) {
			others = append(others, top.Ref().String()+", which uses it")
		}
	}
	return others
}

func (c *Copy) otherDeployerOf(pvc *Object) string {
	namespace, name, _ := strings.Cut(pvc.Hosting, "/")
	host := c.cluster.Get(kube.Ref{Group: subscription.Kind.Group, Kind: subscription.Kind.Kind, Namespace: namespace, Name: name})
	switch {
	case pvc.Terminating:
		return ""
	case host != nil && !c.Goes(host.Ref):
		return host.String()
	case len(c.cluster.worksOf(pvc)) > 0:
		return "a ManifestWork"
	case pvc.MeantToStay:
		// Its mark may name a child of this workload that has gone since. It stays, or a person is asked.
		return ""
	case name != "" && host == nil && strings.TrimSuffix(name, subscription.LocalSuffix) != strings.TrimSuffix(c.lookup.Application, subscription.LocalSuffix):
		return "Subscription " + pvc.Hosting
	case pvc.NamesItself && !isTrackedAs(pvc.Application, c.lookup.Application):
		return "Argo CD's Application " + pvc.Application
	case pvc.FromHelm:
		return "a Helm release"
	}
	return ""
}
