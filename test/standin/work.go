package standin

import (
	"context"
	"errors"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// WorkAgent is a stand-in for OCM's work agent. It applies the real ManifestWorks, and leaves what they made when the hub is lost.
type WorkAgent struct {
	// applied holds, by the name of each ManifestWork, the objects that go with it.
	applied sync.Map
}

// Start runs the stand-in against one hub until ctx ends.
func (w *WorkAgent) Start(ctx context.Context, hub, cluster *kube.API, name string) {
	loop(ctx, "work", func(ctx context.Context, k key) error {
		var work workv1.ManifestWork
		if err := hub.Get(ctx, k, &work); err != nil {
			return client.IgnoreNotFound(err)
		}
		if work.DeletionTimestamp == nil && controllerutil.AddFinalizer(&work, workv1.ManifestWorkFinalizer) {
			return hub.Update(ctx, &work)
		}
		if err := w.apply(ctx, cluster, &work); err != nil {
			return err
		}
		if work.DeletionTimestamp != nil {
			controllerutil.RemoveFinalizer(&work, workv1.ManifestWorkFinalizer)
			return hub.Update(ctx, &work)
		}
		applied := metav1.Condition{Type: workv1.WorkApplied, Status: metav1.ConditionTrue, Reason: "AppliedManifestWorkComplete", ObservedGeneration: work.Generation}
		if meta.SetStatusCondition(&work.Status.Conditions, applied) {
			return hub.Status().Update(ctx, &work)
		}
		return nil
	}, on(hub, &workv1.ManifestWork{}, inNamespace(name)))
}

func (w *WorkAgent) apply(ctx context.Context, cluster *kube.API, work *workv1.ManifestWork) error {
	var owned []*unstructured.Unstructured
	var failed error
	for _, manifest := range work.Spec.Workload.Manifests {
		o := &unstructured.Unstructured{}
		if err := o.UnmarshalJSON(manifest.Raw); err != nil {
			return err
		}
		if work.DeletionTimestamp != nil {
			continue
		}
		// The manifests come in no useful order, so one that fails does not hold up the rest.
		failed = errors.Join(failed, cluster.ApplyAll(ctx, o))
		if option := work.Spec.DeleteOption; option == nil || !slices.ContainsFunc(option.SelectivelyOrphan.OrphaningRules,
			func(rule workv1.OrphaningRule) bool {
				return rule.Name == o.GetName() && rule.Namespace == o.GetNamespace()
			}) {
			owned = append(owned, o)
		}
	}
	if failed != nil {
		return failed
	}
	before, _ := w.applied.Load(work.Name)
	earlier, _ := before.([]*unstructured.Unstructured)
	for _, o := range earlier {
		if !slices.ContainsFunc(owned, func(now *unstructured.Unstructured) bool { return now.GetUID() == o.GetUID() }) {
			if err := cluster.Delete(ctx, o); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	w.applied.Store(work.Name, owned)
	return nil
}
