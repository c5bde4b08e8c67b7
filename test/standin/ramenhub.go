package standin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// RamenAnnotation hands a DRPC to the stand-in, which touches no other. Its value is a RamenMode.
const RamenAnnotation = "standin.test/ramen"

// RamenMode is how the stand-in treats one DRPC.
type RamenMode string

// The modes.
const (
	// RamenRuns is Ramen before ODF 4.19.
	RamenRuns RamenMode = "runs"
	// RamenLags does not get to demoting the old group.
	RamenLags RamenMode = "lags"
	// RamenPaused is a DRPC just after a hub restore: no decision, and Available true.
	RamenPaused RamenMode = "paused"
	// RamenOff leaves the DRPC to the scenario.
	RamenOff RamenMode = ""
)

const appNamespace = "drplacementcontrol.ramendr.openshift.io/app-namespace"

// RamenHub is a stand-in for Ramen's hub operator. It stalls on two decisions, demotes the old group only when
// that cluster is back, and reports PeerReady only once the group has become secondary.
type RamenHub struct {
	Hub *kube.API
	// clusters holds the API of each cluster that has joined.
	clusters sync.Map
	// busy keeps the loops of the hub and of each cluster from acting on one DRPC at once.
	busy sync.Map
}

// Start runs the stand-in until ctx ends.
func (r *RamenHub) Start(ctx context.Context) {
	loop(ctx, "ramen", r.sync, on(r.Hub, &ramenv1.DRPlacementControl{}, itself),
		on(r.Hub, &clusterv1beta1.PlacementDecision{}, func(_ context.Context, decision client.Object) []key {
			// Scenarios name a DRPC after its Placement.
			return []key{{Namespace: decision.GetNamespace(), Name: decision.GetLabels()[clusterv1beta1.PlacementLabel]}}
		}))
}

// Join makes a cluster reachable until ctx ends.
func (r *RamenHub) Join(ctx context.Context, name string, cluster *kube.API, drpcNamespace string) {
	r.clusters.Store(name, cluster)
	context.AfterFunc(ctx, func() { r.clusters.CompareAndDelete(name, cluster) })
	loop(ctx, "ramen-"+name, r.sync, on(cluster, &ramenv1.VolumeReplicationGroup{}, func(_ context.Context, group client.Object) []key {
		return []key{{Namespace: drpcNamespace, Name: group.GetName()}}
	}))
}

func (r *RamenHub) sync(ctx context.Context, name key) error {
	lock, _ := r.busy.LoadOrStore(name, &sync.Mutex{})
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()
	var drpc ramenv1.DRPlacementControl
	if err := r.Hub.Cache.Get(ctx, name, &drpc); err != nil || RamenMode(drpc.Annotations[RamenAnnotation]) == RamenOff {
		return client.IgnoreNotFound(err)
	}
	before := drpc.Status.DeepCopy()
	if RamenMode(drpc.Annotations[RamenAnnotation]) == RamenPaused {
		setStatus(&drpc, ramenv1.WaitForUser, ramenv1.ProgressionActionPaused, true)
	} else if err := r.act(ctx, &drpc); err != nil {
		return err
	}
	if equality.Semantic.DeepEqual(before, &drpc.Status) {
		return nil
	}
	return r.Hub.Status().Update(ctx, &drpc)
}

func (r *RamenHub) act(ctx context.Context, drpc *ramenv1.DRPlacementControl) error {
	var decisions clusterv1beta1.PlacementDecisionList
	var policy ramenv1.DRPolicy
	err := errors.Join(r.Hub.Cache.Get(ctx, key{Name: drpc.Spec.DRPolicyRef.Name}, &policy),
		r.Hub.Cache.List(ctx, &decisions, client.InNamespace(drpc.Namespace), client.MatchingLabels{clusterv1beta1.PlacementLabel: drpc.Spec.PlacementRef.Name}))
	if err != nil || len(decisions.Items) > 1 {
		return err
	}
	mode, home, phase := RamenMode(drpc.Annotations[RamenAnnotation]), drpc.Spec.PreferredCluster, ramenv1.Deployed
	switch drpc.Spec.Action {
	case ramenv1.ActionFailover:
		home, phase = drpc.Spec.FailoverCluster, ramenv1.FailedOver
	case ramenv1.ActionRelocate:
		phase = ramenv1.Relocated
	}
	peer := policy.Spec.DRClusters[1-slices.Index(policy.Spec.DRClusters, home)]
	if group, err := r.setGroup(ctx, drpc, home, ramenv1.Primary); err != nil || group == nil {
		if drpc.Status.Phase == "" {
			// A restored DRPC whose home is away waits for its user.
			setStatus(drpc, ramenv1.WaitForUser, ramenv1.ProgressionActionPaused, true)
		}
		return err
	}
	var peerGroup *ramenv1.VolumeReplicationGroup
	if mode != RamenLags {
		if peerGroup, err = r.setGroup(ctx, drpc, peer, ramenv1.Secondary); err != nil {
			return err
		}
	}
	if err := r.decide(ctx, drpc, decisions.Items, home); err != nil {
		return err
	}
	demoted := peerGroup != nil && peerGroup.Status.ObservedGeneration == peerGroup.Generation
	if phase == ramenv1.Deployed || demoted && peerGroup.Status.State == ramenv1.SecondaryState {
		setStatus(drpc, phase, ramenv1.ProgressionCompleted, true)
	} else {
		setStatus(drpc, phase, ramenv1.ProgressionCleaningUp, false)
	}
	return nil
}

func setStatus(drpc *ramenv1.DRPlacementControl, phase ramenv1.DRState, progression ramenv1.ProgressionStatus, peerReady bool) {
	status := &drpc.Status
	if status.ObservedGeneration != drpc.Generation {
		status.ActionStartTime = ptr.To(metav1.Now())
	}
	status.Phase, status.Progression, status.ObservedGeneration = phase, progression, drpc.Generation
	for condition, is := range map[string]bool{ramenv1.ConditionAvailable: true, ramenv1.ConditionPeerReady: peerReady} {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: condition, Status: map[bool]metav1.ConditionStatus{true: metav1.ConditionTrue, false: metav1.ConditionFalse}[is],
			Reason: string(phase), ObservedGeneration: drpc.Generation,
		})
	}
}

// setGroup gives nil for a cluster that is away.
func (r *RamenHub) setGroup(ctx context.Context, drpc *ramenv1.DRPlacementControl, name string, state ramenv1.ReplicationState) (*ramenv1.VolumeReplicationGroup, error) {
	joined, reachable := r.clusters.Load(name)
	if !reachable {
		return nil, nil
	}
	cluster, group := joined.(*kube.API), VolumeGroup(drpc, state)
	err := cluster.Cache.Get(ctx, client.ObjectKeyFromObject(group), group)
	if apierrors.IsNotFound(err) {
		return group, cluster.Create(ctx, group)
	} else if err != nil || group.Spec.ReplicationState == state {
		return group, err
	}
	group.Spec.ReplicationState = state
	return group, cluster.Update(ctx, group)
}

// VolumeGroup is the group that Ramen makes for a DRPC.
func VolumeGroup(drpc *ramenv1.DRPlacementControl, state ramenv1.ReplicationState) *ramenv1.VolumeReplicationGroup {
	return kube.Named(&ramenv1.VolumeReplicationGroup{Spec: ramenv1.VolumeReplicationGroupSpec{
		ReplicationState: state, PVCSelector: drpc.Spec.PVCSelector, S3Profiles: []string{"s3"},
	}}, cmp.Or(drpc.Annotations[appNamespace], drpc.Name), drpc.Name)
}

func (r *RamenHub) decide(ctx context.Context, drpc *ramenv1.DRPlacementControl, existing []clusterv1beta1.PlacementDecision, home string) error {
	if len(existing) == 0 {
		var placement clusterv1beta1.Placement
		if err := r.Hub.Get(ctx, key{Namespace: drpc.Namespace, Name: drpc.Spec.PlacementRef.Name}, &placement); err != nil {
			return err
		}
		existing = []clusterv1beta1.PlacementDecision{{ObjectMeta: metav1.ObjectMeta{
			Namespace: drpc.Namespace, Name: placement.Name + "-decision-1", Labels: map[string]string{clusterv1beta1.PlacementLabel: placement.Name},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(&placement, clusterv1beta1.SchemeGroupVersion.WithKind("Placement"))},
		}}}
		if err := r.Hub.Create(ctx, &existing[0]); err != nil {
			return err
		}
	}
	entries := []clusterv1beta1.ClusterDecision{{ClusterName: home, Reason: home}}
	// Ramen takes a lone match as its own, whoever made it.
	if decision := &existing[0]; !slices.Equal(decision.Status.Decisions, entries) {
		decision.Status.Decisions = entries
		return r.Hub.Status().Update(ctx, decision)
	}
	return nil
}
