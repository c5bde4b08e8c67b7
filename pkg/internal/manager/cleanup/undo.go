package cleanup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// errNotYet means that all is well, and that the step must be tried again shortly.
var errNotYet = errors.New("not yet")

// undoer removes all that one clean-up has in place, and starts no deletion in doing so. It reads only the API server.
type undoer struct {
	applications
	set, cluster string
	// held are the decisions that may have our hold.
	held []*ocm.Decision
	// quiet keeps report mode from refreshing an ApplicationSet for a mere preview.
	quiet bool
}

// run gives errNotYet until nothing is left.
func (u undoer) run(ctx context.Context) error {
	var ours clusterv1beta1.PlacementDecisionList
	if err := u.reader.List(ctx, &ours, client.InNamespace(u.key.Namespace), client.MatchingLabels{v1alpha1.CleanupLabel: u.cleanup}); err != nil {
		return fmt.Errorf("listing our decisions: %w", err)
	}
	for i := range ours.Items {
		if err := u.abort(ctx, &ours.Items[i]); err != nil {
			return err
		}
	}
	if err := u.removeApplication(ctx); err != nil {
		return err
	}
	return u.letGo(ctx)
}

func (u undoer) removeApplication(ctx context.Context) error {
	app, err := fetch[argocd.Application](ctx, u.reader, u.key.Namespace, u.key.Name)
	if err != nil || !judge.Owns(u.cleanup, app) {
		return err
	}
	if app.DeletionTimestamp != nil {
		return u.stop(ctx, app)
	}
	if isHarmless(app) {
		if err := u.awaitLaterPass(ctx, app); err != nil {
			return err
		}
		return u.remove(ctx, app)
	}
	set, err := fetch[argocd.ApplicationSet](ctx, u.reader, u.key.Namespace, argocd.ControllingSet(app))
	if err != nil {
		return err
	}
	if set != nil {
		decisions, err := u.decisionsOf(ctx, set)
		if err != nil {
			return err
		}
		if ocm.Chosen(u.cluster, decisions) {
			return u.disown(ctx, app)
		}
	}
	// With a real source Argo CD may add finalizers that run hooks, so it is emptied before it goes.
	if err := u.takeBack(ctx, app); err != nil {
		return err
	}
	return u.removeApplication(ctx)
}

// letGo clears the refusal that our Application caused, which would stop a failback, and then releases Ramen's decision.
func (u undoer) letGo(ctx context.Context) error {
	set, err := fetch[argocd.ApplicationSet](ctx, u.reader, u.key.Namespace, u.set)
	if err != nil {
		return err
	}
	var held []*ocm.Decision
	for _, known := range u.held {
		decision, err := fetch[ocm.Decision](ctx, u.reader, known.Namespace, known.Name)
		if err != nil {
			return err
		}
		if decision != nil {
			held = append(held, decision)
		}
	}
	if set != nil && set.RefusedAsOwned(u.key.Name) && (!u.quiet || len(held) > 0) {
		if err := u.refreshIfDecided(ctx, set); err != nil {
			return err
		}
		// A refused ApplicationSet retries often. Let it come to rest before Ramen's decision goes and is made anew, empty.
		if slices.ContainsFunc(held, func(d *ocm.Decision) bool {
			return d.DeletionTimestamp != nil && time.Since(d.DeletionTimestamp.Time) < refusalTimeout
		}) {
			return fmt.Errorf("%w: waiting for a good pass of the ApplicationSet", errNotYet)
		}
	}
	return releaseHolds(ctx, u.writer, u.cleanup, held)
}

// refreshIfDecided asks for no pass while a decision is empty, since that pass would delete the live Application.
func (u undoer) refreshIfDecided(ctx context.Context, set *argocd.ApplicationSet) error {
	decisions, err := u.decisionsOf(ctx, set)
	if err != nil || len(decisions) == 0 || slices.ContainsFunc(decisions, func(d *ocm.Decision) bool { return len(d.Status.Decisions) == 0 }) {
		return err
	}
	return hub.Refresh(ctx, u.writer, set)
}

func (u undoer) decisionsOf(ctx context.Context, set *argocd.ApplicationSet) ([]*ocm.Decision, error) {
	var list clusterv1beta1.PlacementDecisionList
	if err := u.reader.List(ctx, &list, client.InNamespace(set.Namespace)); err != nil {
		return nil, fmt.Errorf("listing decisions: %w", err)
	}
	var decisions []*ocm.Decision
	for i, d := range list.Items {
		if slices.ContainsFunc(set.PlacementGenerators(), func(f argocd.PlacementGenerator) bool { return f.Selects(d.Name, d.Labels) }) {
			decisions = append(decisions, &list.Items[i])
		}
	}
	return decisions, nil
}

func deleteDecisions(ctx context.Context, writer client.Writer, decisions []*ocm.Decision) error {
	for _, decision := range decisions {
		if err := writer.Delete(ctx, decision, client.Preconditions{UID: ptr.To(decision.UID)}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting our decision %s: %w", kube.Key(decision), err)
		}
	}
	return nil
}

// fetch gives nil for an object that is absent.
func fetch[T any, P interface {
	*T
	client.Object
}](ctx context.Context, reader client.Reader, namespace, name string) (P, error) {
	if name == "" {
		return nil, nil
	}
	o := P(new(T))
	if err := reader.Get(ctx, types.NamespacedName{Namespace: namespace, Name: name}, o); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return o, nil
}
