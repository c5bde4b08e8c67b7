package hasten

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/manager/metrics"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// nudgeAnnotation gets a new value with each nudge. Nobody reads it.
const nudgeAnnotation = v1alpha1.GroupName + "/hasten"

// promotionPatience is how long the home's view is left alone for a VRG that is on its way. A view that finds a new VRG
// is deaf for half a minute, so it had better find one that is ready.
const promotionPatience = 10 * time.Second

func (p *pass) nudgeValue() string { return strconv.FormatInt(p.now.UnixNano(), 36) }

// annotate changes nothing but our annotation, and needs no read.
func (p *pass) annotate(ctx context.Context, o client.Object) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, nudgeAnnotation, p.nudgeValue())
	return p.client.Patch(ctx, o, client.RawPatch(types.MergePatchType, patch))
}

func (p *pass) nudgeViews(ctx context.Context) (err error) {
	old, home := ramen.AwaitedViews(p.DRPC)
	if old && !p.holdsOldCluster() && p.oldViewMayHaveNews() {
		err = p.nudgeView(ctx, p.Old)
	}
	if home && !p.awaitsPromotion() {
		err = errors.Join(err, p.nudgeView(ctx, p.Home))
	}
	return err
}

// cleanupPatience is how long a clean-up gets to begin on the PVCs that the tool has left.
const cleanupPatience = 10 * time.Second

// holdsOldCluster keeps Ramen from overtaking us. Once it sees the old VRG demoted, newer Ramen lets Argo CD delete the old
// copy. Older Ramen deletes the VRG and completes, after which no clean-up may take the PVCs.
func (p *pass) holdsOldCluster() bool {
	return p.AwaitsSnapshots(p.view, p.KeepData) || p.HasLeftPVCs() && p.waitsOut(cleanupPatience)
}

// oldViewMayHaveNews goes by the agent's word, so that the cluster's budget is left to the moves that a nudge gets on.
func (p *pass) oldViewMayHaveNews() bool {
	switch p.AtOld.VRG {
	case ramen.Primary, ramen.Demoting:
		// A relocation waits for steps of the final sync that the agent does not report.
		return !ramen.IsFailover(p.DRPC)
	case ramen.Secondary:
		return p.viewedAt != ramen.Secondary || ocm.Chosen(p.Old.Name, p.Decisions)
	}
	return true
}

func (p *pass) awaitsPromotion() bool {
	onItsWay := p.AtHome.VRG == "" || p.AtHome.VRG == ramen.Promoting
	if !p.AtHome.Known() && p.view.AddOn(p.Home.Name) == nil || !onItsWay {
		return false
	}
	return p.waitsOut(promotionPatience)
}

// waitsOut says whether the move's last progress is younger than patience, and if so asks for a pass when it no longer is.
func (p *pass) waitsOut(patience time.Duration) bool {
	left := patience - p.now.Sub(p.progress)
	if left > 0 {
		p.WakeIn(left)
	}
	return left > 0
}

func (p *pass) nudgeView(ctx context.Context, site workload.Site) error {
	kind := "view on " + site.Name
	if !ocm.ClusterAvailable(site.Cluster) || !p.isDue(kind, viewCadence) {
		return nil
	}
	turn, waiting := p.turns[site.Name]
	if !waiting || p.now.Sub(turn) > viewCadence.shortest*4 {
		turn = p.budgets.reserve(site.Name, len(p.view.DRPCsOn(site.Name)), p.now)
	}
	if p.turns[site.Name] = turn; turn.After(p.now) {
		p.WakeIn(turn.Sub(p.now))
		return nil
	}
	delete(p.turns, site.Name)
	if p.did(kind, viewCadence); site.Name == p.Old.Name {
		p.viewedAt = p.AtOld.VRG
	}
	view := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: site.Name, Name: ramen.ViewOf(p.VRG)}}
	view.SetGroupVersionKind(ocm.ViewKind)
	return counted("view", p.annotate(ctx, view))
}

func (p *pass) wakeOldVRG(ctx context.Context) error {
	if !p.AwaitsDemotion() || p.holdsOldCluster() {
		return nil
	}
	return p.annotateVRG(ctx, p.Old, ramen.IsAskedToDemote)
}

// hubPatience is how long Ramen's hub gets to see by itself that the old VRG has gone.
const hubPatience = 2 * time.Second

// wakeRamensHub ends a back-off that our own nudges have lengthened, to as much as 1,000 s. Older Ramen waits for the old
// VRG's work to go, and no event tells it that. A change of the home's work does wake it, and needs no right on the DRPC.
func (p *pass) wakeRamensHub(ctx context.Context) error {
	if !p.AwaitsOnlyRamensHub() || p.waitsOut(hubPatience) {
		return nil
	}
	return p.annotateVRG(ctx, p.Home, func(vrg *ramen.VRG) bool { return !ramen.IsAskedToStop(vrg) })
}

// annotateVRG goes through Ramen's own work, and only for the very version of it that was seen to be as expected.
func (p *pass) annotateVRG(ctx context.Context, site workload.Site, isAsExpected func(*ramen.VRG) bool) error {
	kind := "vrg on " + site.Name
	if !ocm.ClusterAvailable(site.Cluster) || !p.isDue(kind, wakeCadence) {
		return nil
	}
	p.did(kind, wakeCadence)
	work, err := hub.Fetch[ocm.Work](ctx, p.live, site.Name, ramen.WorkOf(p.VRG))
	if vrg := ramen.VRGIn(work); vrg == nil || !isAsExpected(vrg) || work.DeletionTimestamp != nil {
		return err
	}
	patch, err := json.Marshal(ramen.AnnotateInWork(work, nudgeAnnotation, p.nudgeValue()))
	if err != nil {
		return err
	}
	return counted("vrg", p.client.Patch(ctx, work, client.RawPatch(types.JSONPatchType, patch)))
}

// counted takes an object that is absent, or has just changed, for one that needs no nudge.
func counted(what string, err error) error {
	switch {
	case err == nil:
		metrics.Nudges.WithLabelValues(what).Inc()
	case !apierrors.IsNotFound(err) && !apierrors.IsConflict(err):
		return fmt.Errorf("annotating the %s: %w", what, err)
	}
	return nil
}
