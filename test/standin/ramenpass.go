package standin

import (
	"context"
	"errors"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// ramenPass is one look at a DRPC. It takes a step, and the change that this makes brings the next look.
type ramenPass struct {
	hub     *kube.API
	drpc    *ramenv1.DRPlacementControl
	mode    RamenMode
	version RamenVersion
	// home is the cluster that the spec asks for.
	home, peer site
	decisions  []clusterv1beta1.PlacementDecision
}

func (p *ramenPass) act(ctx context.Context) error {
	switch {
	case p.drpc.DeletionTimestamp != nil:
		return p.unprotect(ctx)
	case p.mode == RamenOff:
		return nil
	case p.mode == RamenPaused:
		p.pause(true)
		return nil
	case len(p.decisions) > 1:
		// Ramen fails on two decisions, and does nothing for the workload until one goes.
		return nil
	}
	defer p.reportProtection()
	if p.version == PlainRamen {
		return p.obey(ctx)
	}
	if phase := p.drpc.Status.Phase; (phase == "" || phase == ramenv1.WaitForUser) && !p.resumes() {
		return nil
	}
	switch p.drpc.Spec.Action {
	case ramenv1.ActionFailover:
		return p.failOver(ctx)
	case ramenv1.ActionRelocate:
		return p.relocate(ctx)
	}
	return p.deploy(ctx)
}

// obey is PlainRamen.
func (p *ramenPass) obey(ctx context.Context) error {
	status := &p.drpc.Status
	if p.home.away() {
		if status.Phase == "" {
			p.pause(true)
		}
		return nil
	}
	if status.ObservedGeneration != p.drpc.Generation {
		status.ActionStartTime, status.ObservedGeneration = ptr.To(metav1.Now()), p.drpc.Generation
	}
	phase := map[ramenv1.DRAction]ramenv1.DRState{"": ramenv1.Deployed, ramenv1.ActionFailover: ramenv1.FailedOver, ramenv1.ActionRelocate: ramenv1.Relocated}
	return p.settle(ctx, phase[p.drpc.Spec.Action])
}

// resumes compares a DRPC that has no status, as after a restore, with its VRGs. It pauses one that does not fit them.
func (p *ramenPass) resumes() bool {
	bothAnswer := !p.home.away() && !p.peer.away()
	switch action := p.drpc.Spec.Action; {
	case p.home.away() && p.peer.away():
		p.pause(false)
	case bothAnswer && p.home.vrg == nil && p.peer.vrg == nil,
		p.drpc.Status.Phase == ramenv1.WaitForUser && action == ramenv1.ActionFailover && !p.home.away(),
		p.home.askedToBe(ramenv1.Primary) && p.home.vrg.Spec.Action == ramenv1.VRGAction(action),
		action == "" && !p.home.away() && p.home.vrg == nil && p.peer.vrg == nil:
		return true
	case p.home.askedToBe(ramenv1.Secondary) && p.peer.askedToBe(ramenv1.Secondary), p.home.askedToBe(ramenv1.Primary) && !bothAnswer:
		p.pause(false)
	default:
		p.pause(true)
	}
	return false
}

// pause waits for a person. Only where a failover is allowed does Ramen take their word.
func (p *ramenPass) pause(failoverAllowed bool) {
	if failoverAllowed {
		p.enter(ramenv1.WaitForUser)
	}
	p.drpc.Status.Progression = ramenv1.ProgressionActionPaused
	p.set(ramenv1.ConditionAvailable, failoverAllowed)
	p.set(ramenv1.ConditionPeerReady, failoverAllowed)
}

// deploy does not ask where the later writes are. Newer Ramen demotes the peer; older leaves two primaries.
func (p *ramenPass) deploy(ctx context.Context) error {
	if p.home.away() || p.begins(ramenv1.Deploying, !p.decided(p.home.name)) {
		return nil
	}
	err := errors.Join(p.home.ask(ctx, p.drpc, ramenv1.Primary), p.decide(ctx, p.home.name, ""))
	if p.version == NewerRamen && p.mode != RamenLags {
		err = errors.Join(err, p.peer.ask(ctx, p.drpc, ramenv1.Secondary))
	}
	p.rest(ramenv1.Deployed, ramenv1.ProgressionCompleted, true)
	if err != nil {
		return err
	}
	return p.setUpVolSync(ctx)
}

// setUpVolSync has the peer receive the home's VolSync PVCs, once it is secondary.
func (p *ramenPass) setUpVolSync(ctx context.Context) error {
	switch destinations := p.home.volSyncPVCs(); {
	case len(destinations) == 0 || p.mode == RamenLags:
		return nil
	case p.peer.vrg == nil:
		return p.peer.ask(ctx, p.drpc, ramenv1.Secondary)
	case p.peer.isSecondary():
		return p.peer.change(ctx, func(spec *ramenv1.VolumeReplicationGroupSpec) { spec.VolSync.RDSpec = destinations })
	}
	return nil
}

func (p *ramenPass) failOver(ctx context.Context) error {
	switch emptied := p.home.isEmptied(p.version); {
	case p.home.isPrimary() && p.drpc.Spec.DryRun:
		p.rest(ramenv1.FailedOver, ramenv1.ProgressionTestingFailover, false)
		return p.decide(ctx, p.home.name, p.retained())
	case p.home.isPrimary():
		return p.settle(ctx, ramenv1.FailedOver)
	case !emptied && !p.home.askedToBe(ramenv1.Primary):
		// It refuses for as long as the target has its old copy, and only the message of Available says so.
		if available := meta.FindStatusCondition(p.drpc.Status.Conditions, ramenv1.ConditionAvailable); available != nil {
			available.Message = "unable to start failover, spec.FailoverCluster (" + p.home.name + ") is not a valid Secondary target"
		}
		return nil
	case !emptied || p.begins(ramenv1.FailingOver, true):
		return nil
	}
	p.drpc.Status.Progression = ramenv1.ProgressionWaitingForResourceRestore
	if p.version == NewerRamen {
		if err := p.decide(ctx, "", p.peer.name); err != nil {
			return err
		}
	}
	return p.home.ask(ctx, p.drpc, ramenv1.Primary)
}

// relocate empties the decision, and promotes the target only when the source's PVCs are gone.
func (p *ramenPass) relocate(ctx context.Context) error {
	status := &p.drpc.Status
	switch {
	case p.home.away() || p.peer.away(), p.home.askedToBe(ramenv1.Primary) && p.peer.askedToBe(ramenv1.Primary):
		return nil
	case p.home.isPrimary():
		return p.settle(ctx, ramenv1.Relocated)
	case p.home.askedToBe(ramenv1.Primary):
		return nil
	case status.Phase != ramenv1.Relocating && !meta.IsStatusConditionTrue(status.Conditions, ramenv1.ConditionPeerReady):
		p.begins(ramenv1.Initiating, true)
		return nil
	case p.begins(ramenv1.Relocating, true):
		return nil
	case p.peer.askedToBe(ramenv1.Primary) && !p.peer.vrg.Status.PrepareForFinalSyncComplete:
		status.Progression = ramenv1.ProgressionPreparingFinalSync
		return p.peer.change(ctx, func(spec *ramenv1.VolumeReplicationGroupSpec) { spec.PrepareForFinalSync = true })
	case p.peer.askedToBe(ramenv1.Primary) && !p.peer.vrg.Status.FinalSyncComplete:
		status.Progression = p.whileEmptying(ramenv1.ProgressionRunningFinalSync)
		return errors.Join(p.decide(ctx, "", ""), p.peer.change(ctx, func(spec *ramenv1.VolumeReplicationGroupSpec) {
			spec.PrepareForFinalSync, spec.RunFinalSync = false, true
		}))
	case p.peer.vrg != nil && !p.peer.isSecondary():
		if p.mode == RamenLags {
			return nil
		}
		status.Progression = p.whileEmptying(ramenv1.ProgressionEnsuringVolumesAreSecondary)
		return p.peer.ask(ctx, p.drpc, ramenv1.Secondary)
	}
	status.Progression = ramenv1.ProgressionWaitingForResourceRestore
	return p.home.ask(ctx, p.drpc, ramenv1.Primary)
}

// whileEmptying gives the progression of a relocation. Older Ramen asks for a person only after the final sync.
func (p *ramenPass) whileEmptying(step ramenv1.ProgressionStatus) ramenv1.ProgressionStatus {
	if isDiscovered(p.drpc) && (p.version == NewerRamen || step != ramenv1.ProgressionRunningFinalSync) {
		return ramenv1.ProgressionWaitOnUserToCleanUp
	}
	return step
}

// settle is the end of a move: the home is primary, and the peer is to become ready for the next.
func (p *ramenPass) settle(ctx context.Context, phase ramenv1.DRState) error {
	err := p.home.ask(ctx, p.drpc, ramenv1.Primary)
	done, demoted := p.peer.isSecondary() || phase == ramenv1.Deployed, p.peer.observedAs(ramenv1.Secondary)
	switch {
	case err != nil:
		return err
	case p.mode == RamenLags:
		done = phase == ramenv1.Deployed
	case p.peer.askedToBe(ramenv1.Secondary) && len(p.home.volSyncPVCs()) > 0:
		// A new list of destinations does not take PeerReady back.
		done = done || p.drpc.Status.Phase == phase && meta.IsStatusConditionTrue(p.drpc.Status.Conditions, ramenv1.ConditionPeerReady)
		err = p.setUpVolSync(ctx)
	case p.version == OlderRamen && len(p.home.volSyncPVCs()) == 0 && (p.peer.vrg == nil || p.peer.isSecondary()):
		done, err = !p.peer.away() && p.peer.vrg == nil, p.peer.remove(ctx)
	default:
		err = p.peer.ask(ctx, p.drpc, ramenv1.Secondary)
	}
	retained := p.retained()
	if demoted {
		retained = ""
	}
	switch {
	case done:
		p.rest(phase, ramenv1.ProgressionCompleted, true)
	case isDiscovered(p.drpc) && demoted:
		p.rest(phase, ramenv1.ProgressionWaitOnUserToCleanUp, false)
	default:
		p.rest(phase, ramenv1.ProgressionCleaningUp, false)
	}
	if err != nil {
		return err
	}
	return p.decide(ctx, p.home.name, retained)
}

// unprotect deletes the secondary VRG first, which waits for the pods that use its PVCs.
func (p *ramenPass) unprotect(ctx context.Context) error {
	if !controllerutil.ContainsFinalizer(p.drpc, drpcFinalizer) {
		return nil
	}
	if p.home.vrg == nil && p.peer.vrg == nil {
		controllerutil.RemoveFinalizer(p.drpc, drpcFinalizer)
		return client.IgnoreNotFound(p.hub.Update(ctx, p.drpc))
	}
	p.enter(ramenv1.Deleting)
	p.drpc.Status.Progression = ramenv1.ProgressionDeleting
	for _, s := range []site{p.home, p.peer} {
		if s.askedToBe(ramenv1.Secondary) {
			return s.remove(ctx)
		}
	}
	return errors.Join(p.home.remove(ctx), p.peer.remove(ctx))
}
