// Package appsetrefresh refreshes an ApplicationSet as soon as its decisions name a cluster that it has no Application
// for. Argo CD does not watch decisions, and after a failed pass waits three minutes.
package appsetrefresh

import (
	"context"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/stalledsets"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/manager/metrics"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// A set is refreshed at once, and after 1, 2 and 4 s. After 8 s more it gets an Event, and is left to Argo CD.
const (
	maxRefreshes = 4
	firstBackOff = time.Second
)

type reconciler struct {
	client     client.Client
	cache      *hub.Cache
	events     record.EventRecorder
	reportOnly bool
	attempts   sync.Map
}

// attempt is what was done about one set while it lacks the same clusters.
type attempt struct {
	subject   string
	refreshes int
	next      time.Time
	over      bool
}

// Add adds the controller to a manager. With reportOnly it only logs what it would do.
func Add(mgr manager.Manager, cache *hub.Cache, reportOnly bool) error {
	// The name is a label of the controller's metrics, and so stays.
	return builder.ControllerManagedBy(mgr).Named("prompter").
		WithOptions(controller.Options{MaxConcurrentReconciles: 4, RateLimiter: hub.RateLimiter()}).
		WatchesRawSource(cache.Watch(&argocd.ApplicationSet{}, setsTouched)).
		WatchesRawSource(cache.Watch(&argocd.Application{}, setsTouched)).
		WatchesRawSource(cache.Watch(&ocm.Decision{}, setsTouched)).
		Complete(&reconciler{client: mgr.GetClient(), cache: cache, events: mgr.GetEventRecorderFor(v1alpha1.AddOnName), reportOnly: reportOnly})
}

func setsTouched(view hub.Reading, change hub.Change, queue hub.Queue) {
	for _, o := range change.Objects() {
		switch o := o.(type) {
		case *argocd.ApplicationSet:
			queue.Add(hub.Request(o.Namespace, o.Name))
		case *argocd.Application:
			// A set of thousands must not be worked out again for each change of one Application's status.
			same := change.Before != nil && change.After != nil && argocd.ControllingSet(change.Before) == argocd.ControllingSet(change.After)
			if set := argocd.ControllingSet(o); set != "" && !same {
				queue.Add(hub.Request(o.Namespace, set))
			}
		case *ocm.Decision:
			for _, set := range view.SetsFollowing(o.Labels[ocm.PlacementLabel]) {
				queue.Add(hub.Request(set.Namespace, set.Name))
			}
		}
	}
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	set, missing, err := stalled(r.cache.Cached(ctx), req)
	if err != nil || len(missing) == 0 {
		r.attempts.Delete(req)
		return reconcile.Result{}, err
	}
	a := r.attemptFor(req, set, missing)
	switch wait := time.Until(a.next); {
	case a.over:
		return reconcile.Result{}, nil
	case wait > 0:
		return reconcile.Result{RequeueAfter: wait}, nil
	case r.reportOnly:
		a.over = true
		log.FromContext(ctx).Info("Report mode: would refresh the ApplicationSet", "clusters", phrase.List(missing))
		return reconcile.Result{}, nil
	case a.refreshes == maxRefreshes:
		r.giveUp(a, set, missing, set.Error())
		return reconcile.Result{}, nil
	}
	return r.refresh(ctx, req, a)
}

func stalled(view hub.Reading, req reconcile.Request) (*argocd.ApplicationSet, []string, error) {
	set := index.Get[*argocd.ApplicationSet](view, req.Namespace, req.Name)
	if set == nil {
		return nil, nil, view.Err()
	}
	missing := stalledsets.Stalled(view, set)
	return set, missing, view.Err()
}

func (r *reconciler) attemptFor(req reconcile.Request, set *argocd.ApplicationSet, missing []string) *attempt {
	subject := string(set.UID) + strings.Join(missing, ",")
	if last, ok := r.attempts.Load(req); ok && last.(*attempt).subject == subject {
		return last.(*attempt)
	}
	a := &attempt{subject: subject}
	r.attempts.Store(req, a)
	return a
}

// refresh first reads the decisions again: a cache that lags could show a state that was safe and is over.
func (r *reconciler) refresh(ctx context.Context, req reconcile.Request, a *attempt) (reconcile.Result, error) {
	set, missing, err := stalled(r.cache.FreshDecisions(ctx), req)
	if err != nil || len(missing) == 0 {
		return reconcile.Result{}, err
	}
	if err := hub.Refresh(ctx, r.client, set); apierrors.IsForbidden(err) {
		r.giveUp(a, set, missing, "the manager may not refresh it; name its namespace in `failover-cleanup install --argocd-namespace`")
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	metrics.Refreshes.Inc()
	log.FromContext(ctx).V(1).Info("Refreshed the ApplicationSet", "clusters", phrase.List(missing))
	a.next = time.Now().Add(firstBackOff << a.refreshes)
	a.refreshes++
	return reconcile.Result{RequeueAfter: time.Until(a.next)}, nil
}

func (r *reconciler) giveUp(a *attempt, set *argocd.ApplicationSet, missing []string, why string) {
	a.over = true
	if why == "" {
		why = "Argo CD skips a cluster that it has no cluster Secret for; check the GitOpsCluster that should register it"
	}
	r.events.Eventf(set, corev1.EventTypeWarning, "ApplicationMissing", "No Application for %s after %d refreshes: %s",
		phrase.Plain(phrase.List(missing)), a.refreshes, phrase.Clip(phrase.Plain(why), 600))
}
