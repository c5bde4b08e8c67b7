package standin

import (
	"cmp"
	"context"
	"slices"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
)

// RetainedForFailover is the reason of the old cluster's entry in newer Ramen's decision.
const RetainedForFailover = "RetainedForFailover"

// enter moves observedGeneration, which only a change of phase does.
func (p *ramenPass) enter(phase ramenv1.DRState) {
	if status := &p.drpc.Status; status.Phase != phase {
		status.Phase, status.ObservedGeneration = phase, p.drpc.Generation
	}
}

// begins starts an action that is needed, and reports that it has: the status is saved before any VRG changes.
// An action that the VRGs show to be done already never begins, and so has no actionStartTime.
func (p *ramenPass) begins(phase ramenv1.DRState, needed bool) bool {
	status := &p.drpc.Status
	if !needed || status.Phase == phase {
		return false
	}
	p.enter(phase)
	status.ActionStartTime, status.Progression = ptr.To(metav1.Now()), ""
	p.set(ramenv1.ConditionAvailable, false)
	p.set(ramenv1.ConditionPeerReady, false)
	return true
}

func (p *ramenPass) rest(phase ramenv1.DRState, progression ramenv1.ProgressionStatus, peerReady bool) {
	p.enter(phase)
	p.drpc.Status.Progression = progression
	p.drpc.Status.PreferredDecision = ramenv1.PlacementDecision{ClusterName: p.home.name, ClusterNamespace: p.home.name}
	p.set(ramenv1.ConditionAvailable, true)
	p.set(ramenv1.ConditionPeerReady, peerReady)
}

func (p *ramenPass) set(condition string, is bool) {
	meta.SetStatusCondition(&p.drpc.Status.Conditions, conditionOf(condition, is, cmp.Or(string(p.drpc.Status.Phase), "Paused"), p.drpc.Generation))
}

// reportProtection goes by the primary VRG alone, so a workload is Protected while its old copy still runs.
// Like Ramen it then stamps every condition with the present generation, whenever it was worked out.
func (p *ramenPass) reportProtection() {
	protects := func(s site) bool {
		return s.isPrimary() && meta.IsStatusConditionTrue(s.vrg.Status.Conditions, ClusterDataProtected)
	}
	if p.drpc.Status.Progression == ramenv1.ProgressionActionPaused {
		p.set(ramenv1.ConditionProtected, false)
	} else if !p.home.away() {
		p.set(ramenv1.ConditionProtected, protects(p.home) || p.decided(p.peer.name) && protects(p.peer))
	}
	for i := range p.drpc.Status.Conditions {
		p.drpc.Status.Conditions[i].ObservedGeneration = p.drpc.Generation
	}
}

func (p *ramenPass) entries() []clusterv1beta1.ClusterDecision {
	if len(p.decisions) == 0 {
		return nil
	}
	// Ramen takes a lone match as its own, whoever made it.
	return p.decisions[0].Status.Decisions
}

func (p *ramenPass) decided(cluster string) bool {
	return slices.ContainsFunc(p.entries(), func(e clusterv1beta1.ClusterDecision) bool {
		return e.ClusterName == cluster && e.Reason != RetainedForFailover
	})
}

// retained gives the peer, if the decision keeps it.
func (p *ramenPass) retained() string {
	if slices.Contains(p.entries(), clusterv1beta1.ClusterDecision{ClusterName: p.peer.name, Reason: RetainedForFailover}) && p.version == NewerRamen {
		return p.peer.name
	}
	return ""
}

// decide names a home and a retained cluster, each unless empty.
func (p *ramenPass) decide(ctx context.Context, home, retained string) error {
	if p.rule() != nil {
		return p.decideRule(ctx, home, retained)
	}
	entries := []clusterv1beta1.ClusterDecision{}
	if retained != "" {
		entries = append(entries, clusterv1beta1.ClusterDecision{ClusterName: retained, Reason: RetainedForFailover})
	}
	if home != "" {
		entries = append(entries, clusterv1beta1.ClusterDecision{ClusterName: home, Reason: home})
	}
	if slices.Equal(p.entries(), entries) {
		return nil
	}
	if len(p.decisions) == 0 {
		if err := p.createDecision(ctx); err != nil {
			return err
		}
	}
	p.decisions[0].Status.Decisions = entries
	return p.hub.Status().Update(ctx, &p.decisions[0])
}

func (p *ramenPass) createDecision(ctx context.Context) error {
	var placement clusterv1beta1.Placement
	if err := p.hub.Get(ctx, key{Namespace: p.drpc.Namespace, Name: p.drpc.Spec.PlacementRef.Name}, &placement); err != nil {
		return err
	}
	p.decisions = []clusterv1beta1.PlacementDecision{{ObjectMeta: metav1.ObjectMeta{
		Namespace: placement.Namespace, Name: placement.Name + "-decision-1",
		Labels:          map[string]string{clusterv1beta1.PlacementLabel: placement.Name, "velero.io/exclude-from-backup": "true"},
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(&placement, clusterv1beta1.SchemeGroupVersion.WithKind("Placement"))},
	}}}
	return p.hub.Create(ctx, &p.decisions[0])
}
