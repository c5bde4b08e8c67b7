package hasten

import (
	"context"
	"errors"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/moves"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// lookCadence spaces the fresh reads for a removal that is not allowed yet. No watch tells of a work, a view or a Lease.
var lookCadence = cadence{shortest: 200 * time.Millisecond, ownPoll: 30 * time.Second, share: 5}

// hastenRemoval has Argo CD remove the old copy now, and not at its next poll. The cache only says whether to look.
func (p *pass) hastenRemoval(ctx context.Context) error {
	const kind = "look"
	if len(p.unhastened(p.Move, p.view)) == 0 || !p.isDue(kind, lookCadence) {
		return nil
	}
	p.did(kind, lookCadence)
	evidence, err := p.evidence(ctx)
	if err != nil || !p.mayRemove(p.Move, p.view, evidence) {
		return err
	}
	observe := func(view hub.Reading) (*moves.Move, []moves.Dropped) {
		move := moves.Of(view, view.DRPC(kube.Key(p.DRPC)))
		return move, p.unhastened(move, view)
	}
	fresh := p.store.Fresh(ctx, func(cached hub.Reading) { observe(cached) })
	move, dropped := observe(fresh)
	if len(dropped) == 0 || move.DRPC.Generation != p.DRPC.Generation || !p.mayRemove(move, fresh, evidence) || fresh.Err() != nil {
		return fresh.Err()
	}
	for _, d := range dropped {
		err = errors.Join(err, p.remove(ctx, d, move.Decisions[0].ResourceVersion, evidence))
	}
	return err
}

// unhastened gives the Applications whose set is still to be refreshed for this decision, and those whose deletion is stuck.
func (p *pass) unhastened(move *moves.Move, view hub.Reading) []moves.Dropped {
	if move == nil || !p.Refresh || (p.Manual || move.IsManual()) && !p.Insist {
		return nil
	}
	return kube.Filter(move.Dropped(view), func(d moves.Dropped) bool {
		if d.Application.DeletionTimestamp != nil {
			return move.AtOld.Pods == report.Running && p.now.Sub(d.Application.DeletionTimestamp.Time) > retryAfter
		}
		return p.refreshed[kube.Key(d.Set)] != move.Decisions[0].ResourceVersion
	})
}

// retryAfter is how long Argo CD has to begin a deletion by itself. After a failure, as while the cluster was away, it can take minutes.
const retryAfter = 3 * time.Second

// mayRemove does not wait for the snapshots of a cluster that is away. Argo CD's own poll would come long before they do.
func (p *pass) mayRemove(move *moves.Move, view hub.Reading, evidence moves.Evidence) bool {
	return move.MayRemove(evidence) && (evidence.IsAway || !move.AwaitsSnapshots(view, p.KeepData))
}

func (p *pass) remove(ctx context.Context, d moves.Dropped, decisionVersion string, evidence moves.Evidence) error {
	if d.Application.DeletionTimestamp != nil {
		if kind := "retry of " + d.Application.Name; !evidence.IsAway && p.isDue(kind, wakeCadence) {
			p.did(kind, wakeCadence)
			app := &argocd.Application{}
			app.Namespace, app.Name = d.Application.Namespace, d.Application.Name
			return counted("application", p.annotate(ctx, app))
		}
		return nil
	}
	log.FromContext(ctx).WithName("audit").Info("Refreshing an ApplicationSet, so that it deletes the old copy now",
		"applicationSet", kube.Key(d.Set), "application", d.Application.Name, "cluster", p.Old.Name)
	err := hub.Refresh(ctx, p.client, d.Set)
	if err == nil {
		p.refreshed[kube.Key(d.Set)] = decisionVersion
	}
	return counted("applicationset", err)
}

func (p *pass) evidence(ctx context.Context) (e moves.Evidence, err error) {
	work, err := hub.Fetch[ocm.Work](ctx, p.live, p.Old.Name, ramen.WorkOf(p.VRG))
	if e.InWork = ramen.VRGIn(work); err != nil || ramen.IsRelocation(p.DRPC) {
		return e, err
	}
	lease, err := hub.Fetch[coordinationv1.Lease](ctx, p.live, p.Old.Name, ocm.ClusterLease)
	if e.IsAway = ocm.IsAway(p.Old.Cluster, lease, p.now); err != nil || e.IsAway || p.AtOld.Known() {
		return e, err
	}
	e.InView, err = p.vrgInView(ctx)
	return e, err
}

func (p *pass) vrgInView(ctx context.Context) (*ramen.VRG, error) {
	view := &unstructured.Unstructured{}
	view.SetGroupVersionKind(ocm.ViewKind)
	if err := p.live.Get(ctx, client.ObjectKey{Namespace: p.Old.Name, Name: ramen.ViewOf(p.VRG)}, view); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	var answered struct {
		Status struct {
			Result *ramen.VRG `json:"result"`
		} `json:"status"`
	}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(view.Object, &answered)
	return answered.Status.Result, err
}
