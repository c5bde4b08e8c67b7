package standin

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// EvictionGracePeriod is OCM's default.
const EvictionGracePeriod = time.Hour

// untilGone is how often a deletion that has not ended is looked at.
const untilGone = again(100 * time.Millisecond)

// WorkAgent is a stand-in for OCM's work agent. What a ManifestWork makes is owned by an AppliedManifestWork that is
// named for the hub. A lost hub's stays an owner, so that no other can delete its objects, until it is evicted.
type WorkAgent struct {
	Hub, Cluster *kube.API
	Name         string
}

// HubHash is what OCM knows a hub by.
func HubHash(hub *kube.API) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(hub.Config.Host))) }

// Start runs the stand-in until ctx ends.
func (w WorkAgent) Start(ctx context.Context) {
	loop(ctx, "work", w.syncWork, on(w.Hub, &workv1.ManifestWork{}, inNamespace(w.Name)))
	loop(ctx, "applied-work", w.syncApplied, on(w.Cluster, &workv1.AppliedManifestWork{}, itself),
		on(w.Hub, &workv1.ManifestWork{}, func(_ context.Context, work client.Object) []key { return []key{{Name: w.appliedName(work)}} }))
}

func (w WorkAgent) appliedName(work client.Object) string {
	return HubHash(w.Hub) + "-" + work.GetName()
}

func (w WorkAgent) syncWork(ctx context.Context, name key) error {
	var work workv1.ManifestWork
	if err := w.Hub.Get(ctx, name, &work); err != nil {
		return client.IgnoreNotFound(err)
	}
	applied := kube.Named(&workv1.AppliedManifestWork{}, "", w.appliedName(&work))
	if work.DeletionTimestamp != nil {
		if err := w.Cluster.Delete(ctx, applied); !apierrors.IsNotFound(err) {
			return errors.Join(err, untilGone)
		}
		controllerutil.RemoveFinalizer(&work, workv1.ManifestWorkFinalizer)
		return client.IgnoreNotFound(w.Hub.Update(ctx, &work))
	}
	if controllerutil.AddFinalizer(&work, workv1.ManifestWorkFinalizer) {
		return w.Hub.Update(ctx, &work)
	}
	_, err := controllerutil.CreateOrUpdate(ctx, w.Cluster, applied, func() error {
		applied.Finalizers = []string{workv1.AppliedManifestWorkFinalizer}
		applied.Spec = workv1.AppliedManifestWorkSpec{HubHash: HubHash(w.Hub), AgentID: w.Name, ManifestWorkName: work.Name}
		return nil
	})
	if err != nil {
		return err
	}
	resources, failed := w.applyAll(ctx, &work, applied)
	return errors.Join(failed, w.record(ctx, applied, resources, failed == nil), w.report(ctx, &work, failed))
}

// record lists what the work has made. When that is complete, it deletes what has been dropped from the work.
func (w WorkAgent) record(ctx context.Context, applied *workv1.AppliedManifestWork, resources []workv1.AppliedManifestResourceMeta, complete bool) (err error) {
	dropped := slices.DeleteFunc(slices.Clone(applied.Status.AppliedResources), func(old workv1.AppliedManifestResourceMeta) bool {
		return slices.ContainsFunc(resources, func(now workv1.AppliedManifestResourceMeta) bool {
			return now.ResourceIdentifier == old.ResourceIdentifier
		})
	})
	if complete {
		dropped, err = w.release(ctx, applied, dropped)
	}
	if resources = append(resources, dropped...); slices.Equal(resources, applied.Status.AppliedResources) {
		return err
	}
	applied.Status.AppliedResources = resources
	return errors.Join(err, w.Cluster.Status().Update(ctx, applied))
}

func (w WorkAgent) report(ctx context.Context, work *workv1.ManifestWork, failed error) error {
	applied := metav1.Condition{Type: workv1.WorkApplied, Status: metav1.ConditionTrue, Reason: "AppliedManifestWorkComplete", ObservedGeneration: work.Generation}
	available := metav1.Condition{Type: workv1.WorkAvailable, Status: metav1.ConditionTrue, Reason: "ResourcesAvailable", ObservedGeneration: work.Generation}
	if failed != nil {
		applied.Status, applied.Reason = metav1.ConditionFalse, "AppliedManifestWorkFailed"
		available.Status, available.Reason = metav1.ConditionFalse, "ResourcesNotAvailable"
	}
	changed := meta.SetStatusCondition(&work.Status.Conditions, applied)
	if meta.SetStatusCondition(&work.Status.Conditions, available) || changed {
		return w.Hub.Status().Update(ctx, work)
	}
	return nil
}

func (w WorkAgent) syncApplied(ctx context.Context, name key) error {
	var applied workv1.AppliedManifestWork
	if err := w.Cluster.Get(ctx, name, &applied); err != nil || applied.Spec.AgentID != w.Name {
		return client.IgnoreNotFound(err)
	}
	if applied.DeletionTimestamp == nil {
		return w.evict(ctx, &applied)
	}
	if left, err := w.release(ctx, &applied, applied.Status.AppliedResources); len(left) > 0 {
		return errors.Join(err, untilGone)
	}
	controllerutil.RemoveFinalizer(&applied, workv1.AppliedManifestWorkFinalizer)
	return client.IgnoreNotFound(w.Cluster.Update(ctx, &applied))
}

// evict runs the clock on what is another hub's, or has no work on this one. It looks at nothing else.
func (w WorkAgent) evict(ctx context.Context, applied *workv1.AppliedManifestWork) error {
	err := w.Hub.Cache.Get(ctx, key{Namespace: w.Name, Name: applied.Spec.ManifestWorkName}, &workv1.ManifestWork{})
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	hasWork := err == nil || applied.Annotations[ramensWork] != ""
	wanted, began := hasWork && applied.Spec.HubHash == HubHash(w.Hub), applied.Status.EvictionStartTime
	switch {
	case wanted && began == nil:
		return nil
	case wanted:
		applied.Status.EvictionStartTime = nil
	case began == nil:
		applied.Status.EvictionStartTime = &metav1.Time{Time: time.Now()}
	case time.Since(began.Time) < EvictionGracePeriod:
		return again(EvictionGracePeriod - time.Since(began.Time))
	default:
		return client.IgnoreNotFound(w.Cluster.Delete(ctx, applied))
	}
	return w.Cluster.Status().Update(ctx, applied)
}
