package standin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// Annotations on a DRPC.
const (
	// RamenAnnotation hands it to the stand-in, which touches no other. Its value is a RamenMode.
	RamenAnnotation = "standin.test/ramen"
	// RamenVersionAnnotation has a RamenVersion.
	RamenVersionAnnotation = "standin.test/ramen-version"
)

// RamenMode is how far the stand-in gets with one DRPC.
type RamenMode string

// The modes.
const (
	// RamenRuns does all its work.
	RamenRuns RamenMode = "runs"
	// RamenLags does not get to demoting the old VRG.
	RamenLags RamenMode = "lags"
	// RamenPaused is a DRPC just after a hub restore: no decision, and Available true.
	RamenPaused RamenMode = "paused"
	// RamenOff leaves the DRPC to the scenario.
	RamenOff RamenMode = ""
)

// RamenVersion is which Ramen the stand-in plays for one DRPC.
type RamenVersion string

// The versions. Both real ones refuse a move to a cluster that still has its copy, and hold a deleted DRPC.
const (
	// OlderRamen is that of September 2024. It deletes the old VRG once that has become secondary.
	OlderRamen RamenVersion = "older"
	// NewerRamen is that of August 2026. It keeps a secondary VRG, and in a failover keeps the old cluster in its
	// decision until the VRG there is demoted.
	NewerRamen RamenVersion = "newer"
	// PlainRamen is no real version, but what planted scenarios need. It keeps the old VRG and drops the old cluster
	// at once, restores nothing, holds no DRPC, and grants every move on the spot, which makes a race its hardest.
	PlainRamen RamenVersion = ""
)

const drpcFinalizer = "drpc.ramendr.openshift.io/finalizer"

// RamenHub is a stand-in for Ramen's hub operator. It reads and writes the VRGs directly, where Ramen uses views
// and works, but learns of a new status only when a view would be polled.
type RamenHub struct {
	Hub   *kube.API
	Views *ViewInterval
	// polls has a *statusPoll for each VRG, by its UID.
	polls sync.Map
	// clusters holds the API of each cluster that has joined.
	clusters sync.Map
	// busy keeps the loops of the hub and of each cluster from acting on one DRPC at once.
	busy sync.Map
}

// Start runs the stand-in until ctx ends.
func (r *RamenHub) Start(ctx context.Context) {
	loop(ctx, "ramen", r.sync, on(r.Hub, &ramenv1.DRPlacementControl{}, itself), on(r.Hub, kube.Untyped(ViewKind, "", ""), drpcOfView),
		on(r.Hub, &clusterv1beta1.PlacementDecision{}, func(_ context.Context, decision client.Object) []key {
			// Scenarios name a DRPC after its Placement.
			return []key{{Namespace: decision.GetNamespace(), Name: decision.GetLabels()[clusterv1beta1.PlacementLabel]}}
		}))
}

// Join makes a cluster reachable until ctx ends. A DRPC stands in its VRG's namespace, or in Argo CD's.
func (r *RamenHub) Join(ctx context.Context, name string, cluster *kube.API, argoCDNamespace string) {
	joined := &cluster
	r.clusters.Store(name, joined)
	context.AfterFunc(ctx, func() { r.clusters.CompareAndDelete(name, joined) })
	loop(ctx, "ramen-"+name, r.sync, on(cluster, &VRG{}, func(_ context.Context, g client.Object) []key {
		return []key{{Namespace: argoCDNamespace, Name: g.GetName()}, client.ObjectKeyFromObject(g)}
	}))
}

func (r *RamenHub) sync(ctx context.Context, name key) error {
	lock, _ := r.busy.LoadOrStore(name, &sync.Mutex{})
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()
	drpc := &ramenv1.DRPlacementControl{}
	if err := r.Hub.Cache.Get(ctx, name, drpc); err != nil {
		return client.IgnoreNotFound(err)
	}
	p := &ramenPass{
		hub: r.Hub, drpc: drpc, mode: RamenMode(drpc.Annotations[RamenAnnotation]), version: RamenVersion(drpc.Annotations[RamenVersionAnnotation]),
	}
	if p.mode == RamenOff && !controllerutil.ContainsFinalizer(drpc, drpcFinalizer) {
		return nil
	}
	if p.version != PlainRamen && drpc.DeletionTimestamp == nil && controllerutil.AddFinalizer(drpc, drpcFinalizer) {
		return r.Hub.Update(ctx, drpc)
	}
	before := drpc.Status.DeepCopy()
	if err := r.observe(ctx, p); err != nil {
		return err
	}
	err := p.act(ctx)
	if err == nil && !equality.Semantic.DeepEqual(before, &drpc.Status) {
		err = client.IgnoreNotFound(r.Hub.Status().Update(ctx, drpc))
	}
	if wait := max(p.home.nextPoll, p.peer.nextPoll); err == nil && wait > 0 {
		return again(wait)
	}
	return err
}

func (r *RamenHub) observe(ctx context.Context, p *ramenPass) error {
	var decisions clusterv1beta1.PlacementDecisionList
	var policy ramenv1.DRPolicy
	spec := p.drpc.Spec
	err := errors.Join(r.Hub.Cache.Get(ctx, key{Name: spec.DRPolicyRef.Name}, &policy),
		r.Hub.Cache.List(ctx, &decisions, client.InNamespace(p.drpc.Namespace), client.MatchingLabels{clusterv1beta1.PlacementLabel: spec.PlacementRef.Name}))
	if err != nil {
		return err
	}
	home := spec.PreferredCluster
	if spec.Action == ramenv1.ActionFailover {
		home = spec.FailoverCluster
	}
	i := slices.Index(policy.Spec.DRClusters, home)
	if i < 0 || len(policy.Spec.DRClusters) != 2 {
		return fmt.Errorf("DRPolicy %s does not pair %q with another cluster", policy.Name, home)
	}
	var homeErr, peerErr error
	p.decisions = decisions.Items
	p.home, homeErr = r.site(ctx, p.drpc, home)
	p.peer, peerErr = r.site(ctx, p.drpc, policy.Spec.DRClusters[1-i])
	return errors.Join(homeErr, peerErr, p.readRule(ctx))
}

func (r *RamenHub) site(ctx context.Context, drpc *ramenv1.DRPlacementControl, name string) (site, error) {
	joined, reachable := r.clusters.Load(name)
	if !reachable {
		return site{name: name}, nil
	}
	s := site{name: name, api: *joined.(**kube.API), vrg: &VRG{}}
	err := s.api.Cache.Get(ctx, client.ObjectKeyFromObject(NewVRG(drpc, name, ramenv1.Primary)), s.vrg)
	if err != nil {
		s.vrg = nil
		return s, client.IgnoreNotFound(err)
	}
	if RamenVersion(drpc.Annotations[RamenVersionAnnotation]) == PlainRamen {
		return s, nil
	}
	s.work = fmt.Sprintf("%s-%s-%s-vrg-mw", HubHash(r.Hub), s.vrg.Name, s.vrg.Namespace)
	if err := s.adopt(ctx, r.Hub); err != nil {
		return s, err
	}
	poll, _ := r.polls.LoadOrStore(s.vrg.UID, &statusPoll{seen: *s.vrg.Status.DeepCopy()})
	marks, err := r.viewMarks(ctx, drpc, s)
	s.vrg.Status, s.nextPoll = poll.(*statusPoll).read(s.vrg.Status, r.Views.Get(), marks)
	return s, err
}

const (
	drpcNameAnnotation      = "drplacementcontrol.ramendr.openshift.io/drpc-name"
	drpcNamespaceAnnotation = "drplacementcontrol.ramendr.openshift.io/drpc-namespace"
)

func drpcOfView(_ context.Context, view client.Object) []key {
	return []key{{Namespace: view.GetAnnotations()[drpcNamespaceAnnotation], Name: view.GetAnnotations()[drpcNameAnnotation]}}
}

// viewMarks gives the annotations of a VRG's view, which it makes. At the short interval nobody could hasten one, and there are none.
func (r *RamenHub) viewMarks(ctx context.Context, drpc *ramenv1.DRPlacementControl, s site) (string, error) {
	if r.Views.Get() <= ShortViewInterval {
		return "", nil
	}
	view := kube.Untyped(ViewKind, s.name, s.vrg.Name+"-"+s.vrg.Namespace+"-vrg-mcv")
	if there, err := exists(ctx, r.Hub.Cache, view); there || err != nil {
		return fmt.Sprint(view.GetAnnotations()), err
	}
	view.SetAnnotations(map[string]string{drpcNameAnnotation: drpc.Name, drpcNamespaceAnnotation: drpc.Namespace})
	return fmt.Sprint(view.GetAnnotations()), client.IgnoreAlreadyExists(r.Hub.Create(ctx, view))
}

// statusPoll is what a view would show of a VRG's status. It costs nothing while that stays the same.
type statusPoll struct {
	seen ramenv1.VolumeReplicationGroupStatus
	// due is when the view is next polled, if the status has changed.
	due time.Time
	// marks is the view's annotations. Any change of them has it read at once.
	marks string
}

// read gives the status that the hub sees, and how long it is until it sees a newer one.
func (s *statusPoll) read(now ramenv1.VolumeReplicationGroupStatus, interval time.Duration, marks string) (ramenv1.VolumeReplicationGroupStatus, time.Duration) {
	if s.due.IsZero() && !equality.Semantic.DeepEqual(s.seen, now) {
		s.due = time.Now().Truncate(interval).Add(interval)
	}
	wait := min(max(time.Until(s.due), 0), interval)
	if marks != s.marks {
		s.marks, wait = marks, 0
	}
	if wait == 0 {
		s.seen, s.due = now, time.Time{}
	}
	return *s.seen.DeepCopy(), wait
}
