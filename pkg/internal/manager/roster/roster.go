// Package roster keeps each cluster's roster current, and opens a FailoverCleanup for each workload on it that
// the cluster's agent reports.
package roster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/manager/cleanup"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

const (
	// opensAtOnce keeps a cluster that rejoins with hundreds of orphans from holding up its own roster.
	opensAtOnce = 16
	// pausePerEntry spaces the passes over a long roster, each of which may rewrite it whole.
	pausePerEntry = 4 * time.Millisecond
	maxPause      = time.Second
	soon          = 20 * time.Millisecond
)

type reconciler struct {
	client     client.Client
	cache      *hub.Cache
	learnKinds bool
	departures departures
	// notBefore holds, for each cluster, the earliest time of its next pass.
	notBefore sync.Map
}

// Reconcile takes a cluster's name.
func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	if at, paced := r.notBefore.Load(req.Name); paced && time.Until(at.(time.Time)) > 0 {
		return reconcile.Result{RequeueAfter: time.Until(at.(time.Time)) + time.Millisecond}, nil
	}
	r.notBefore.Delete(req.Name)
	view := r.cache.Cached(ctx)
	addOn := view.AddOn(req.Name)
	if addOn == nil || addOn.DeletionTimestamp != nil {
		// The roster goes with its owner.
		return reconcile.Result{}, view.Err()
	}
	candidates, gaps := r.departures.from(view, req.Name)
	list, unopened := observe(view.View, req.Name, candidates, r.learnKinds)
	list.SetGaps(gaps)
	list.Moves = r.departures.openMoves(view, req.Name)
	current := index.Get[*corev1.ConfigMap](view, req.Name, v1alpha1.RosterName)
	if err := view.Err(); err != nil {
		return reconcile.Result{}, fmt.Errorf("working out the roster of %s: %w", req.Name, err)
	}
	wrote, err := r.publish(ctx, addOn, current, list)
	if wrote {
		r.notBefore.Store(req.Name, time.Now().Add(min(time.Duration(len(list.Workloads))*pausePerEntry, maxPause)))
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return reconcile.Result{RequeueAfter: soon}, nil
	}
	// Each new FailoverCleanup brings another pass, which opens the rest.
	for _, next := range unopened[:min(len(unopened), opensAtOnce)] {
		err = errors.Join(err, client.IgnoreAlreadyExists(r.client.Create(ctx, next)))
	}
	return reconcile.Result{}, err
}

// observe gives the cluster's roster, and the FailoverCleanups that it lacks. A report on any other id is ignored.
func observe(view index.View, cluster string, candidates []candidate, learnKinds bool) (*roster.Roster, []*v1alpha1.FailoverCleanup) {
	list := roster.New()
	var unpinned []candidate
	for _, c := range candidates {
		if !learnKinds {
			c.entry.Kinds = nil
		}
		switch open := workload.Open(view.Cleanups(c.entry.ID)); {
		case open != nil:
			c.entry.Pinned = true
			// The report looks for all that the inventory does.
			if inventory := view.Inventory(cluster, open); inventory != nil {
				c.entry.Kinds = kind.Learn(slices.Concat(c.entry.Kinds, inventory.Spec.Kinds))
				c.entry.AddClaims(inventory.Spec.Claims...)
			}
		case c.departed:
			unpinned = append(unpinned, c)
		case c.entry.RamenWaits:
			list.Staying = append(list.Staying, c.entry)
			continue
		default:
			continue
		}
		list.Add(c.entry)
	}
	for _, inventory := range index.Find[*v1alpha1.WorkloadInventory](view, index.Cluster(cluster)) {
		list.Learn(inventory.Spec.Kinds)
	}
	// The report is read last. One from before a clean-up ended would open another for a copy that is gone.
	addOn := view.AddOn(cluster)
	if addOn == nil {
		return list, nil
	}
	var unopened []*v1alpha1.FailoverCleanup
	orphaned := report.OrphanedIDs(addOn.Status.Conditions)
	for _, c := range kube.Filter(unpinned, func(c candidate) bool { return orphaned[c.entry.ID] }) {
		if earlier := view.Cleanups(c.entry.ID); workload.Open(earlier) == nil && len(earlier) < workload.MaxRounds {
			unopened = append(unopened, cleanup.New(c.namespace, c.spec, earlier))
		}
	}
	return list, unopened
}

func (r *reconciler) publish(ctx context.Context, addOn *ocm.AddOn, current *corev1.ConfigMap, list *roster.Roster) (wrote bool, err error) {
	wanted := &corev1.ConfigMap{ObjectMeta: hub.OwnedByAddOn(addOn, v1alpha1.RosterName)}
	if err := list.Encode(wanted); err != nil {
		return false, err
	}
	if current == nil {
		return true, r.client.Create(ctx, wanted)
	}
	if maps.Equal(current.Data, wanted.Data) && reflect.DeepEqual(current.BinaryData, wanted.BinaryData) &&
		reflect.DeepEqual(current.OwnerReferences, wanted.OwnerReferences) {
		return false, nil
	}
	maps.Insert(wanted.Labels, maps.All(current.Labels))
	wanted.Annotations, wanted.ResourceVersion = maps.Clone(current.Annotations), current.ResourceVersion
	return true, r.client.Update(ctx, wanted)
}
