package scenario

import (
	"errors"
	"fmt"
	"slices"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// Moves gives the workload's WorkloadMoves, the latest last.
func (w *Workload) Moves() []v1alpha1.WorkloadMove {
	w.Helper()
	var list v1alpha1.WorkloadMoveList
	w.Must(w.Hub.Cache.List(w.ctx(), &list, client.InNamespace(w.HubNamespace())))
	moves := slices.DeleteFunc(list.Items, func(m v1alpha1.WorkloadMove) bool { return m.Spec.DRPlacementControl != w.Name })
	slices.SortFunc(moves, func(a, b v1alpha1.WorkloadMove) int { return int(a.Spec.Sequence - b.Spec.Sequence) })
	return moves
}

// AwaitMove waits until the latest WorkloadMove matches.
func (w *Workload) AwaitMove(what string, matches func(*v1alpha1.WorkloadMove) bool) (latest *v1alpha1.WorkloadMove) {
	w.Helper()
	w.Eventually("the move of "+w.Name+" is "+what, func() error {
		moves := w.Moves()
		if len(moves) == 0 {
			return errors.New("it has no WorkloadMove")
		}
		latest = &moves[len(moves)-1]
		return Want(matches(latest), "it is %+v, %+v", latest.Spec, latest.Status)
	})
	return latest
}

// AwaitMoveFinished waits for the record of a move by this action.
func (w *Workload) AwaitMoveFinished(action ramenv1.DRAction) *v1alpha1.WorkloadMove {
	w.Helper()
	return w.AwaitMove("finished", func(m *v1alpha1.WorkloadMove) bool {
		return m.Spec.Action == string(action) && m.Status.Phase == v1alpha1.MoveFinished
	})
}

// PollViewsEvery has views polled at another interval until the scenario ends. It needs a sandbox to itself.
func (f Fleet) PollViewsEvery(interval time.Duration) {
	f.SetViewInterval(interval)
	f.Cleanup(func() { f.SetViewInterval(standin.ShortViewInterval) })
}

// PollsEvery is the merge patch by which an ApplicationSet reads its decisions at an interval.
func PollsEvery(interval time.Duration) string {
	return fmt.Sprintf(`spec: {generators: [{clusterDecisionResource: {configMapRef: acm-placement, requeueAfterSeconds: %.0f,
  labelSelector: {matchLabels: {cluster.open-cluster-management.io/placement: NAME}}}}]}`, interval.Seconds())
}

// ReadViews has the workload's views read now, so that a new interval holds at once. It is for setting a benchmark up.
func (w *Workload) ReadViews() {
	w.Helper()
	for _, cluster := range []string{w.East.Name, w.West.Name} {
		view := kube.Untyped(standin.ViewKind, cluster, w.Name+"-"+w.VRG().Namespace+"-vrg-mcv")
		w.Must(client.IgnoreNotFound(w.Hub.Merge(w.ctx(), view, fmt.Sprintf("metadata: {annotations: {sandbox.test/read: '%d'}}", time.Now().UnixNano()))))
	}
}

// HastenAct relocates two workloads side by side, of which the first has opted out. The polls are a sixth of the real ones.
func HastenAct(f Fleet, stockName, ourName string) {
	f.Helper()
	const views, argoCD = standin.ACMViewInterval / 6, 30 * time.Second
	poll := PollsEvery(argoCD)
	stock := f.Workload(Spec{Name: stockName, Version: f.NewestRamen(), Set: poll, DRPC: "metadata: {annotations: {" + v1alpha1.SkipAnnotation + ": 'true'}}"})
	ours := f.Workload(Spec{Name: ourName, Version: f.NewestRamen(), Set: poll})
	both := []*Workload{stock, ours}
	for _, w := range both {
		f.Cleanup(w.Launch().Forget)
	}
	for _, w := range both {
		w.AwaitDeployed()
	}
	f.PollViewsEvery(views)
	f.Logf("%s and %s run on east. To keep this short, Ramen's views are polled every %s and Argo CD polls every %s; in real life it is six times that.", stockName, ourName, views, argoCD)
	f.Logf("%s has the skip annotation, so the add-on only watches it. Both are relocated to west.", stockName)
	for _, w := range both {
		w.Relocate(f.West)
	}
	for _, w := range slices.Backward(both) {
		w.AwaitMoveFinished(ramenv1.ActionRelocate)
		f.Logf("$ failover-cleanup moves %s\n%s", w.Name, f.Command("", "moves", w.Name).Stdout)
	}
}
