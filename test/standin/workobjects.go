package standin

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

const appliedWorkKind = "AppliedManifestWork"

// applyAll goes on after a manifest that fails, since they come in no useful order.
func (w WorkAgent) applyAll(ctx context.Context, work *workv1.ManifestWork, applied *workv1.AppliedManifestWork) (resources []workv1.AppliedManifestResourceMeta, failed error) {
	for _, manifest := range work.Spec.Workload.Manifests {
		o := &unstructured.Unstructured{}
		if err := o.UnmarshalJSON(manifest.Raw); err != nil {
			return resources, err
		}
		kind := o.GroupVersionKind()
		mapping, err := w.Cluster.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
		if err != nil {
			failed = errors.Join(failed, err)
			continue
		}
		if mapping.Scope.Name() == meta.RESTScopeNameRoot {
			o.SetNamespace("")
		}
		id := workv1.ResourceIdentifier{Group: kind.Group, Resource: mapping.Resource.Resource, Namespace: o.GetNamespace(), Name: o.GetName()}
		if err := w.apply(ctx, o, strategyFor(work, id), applied, !orphaned(work.Spec.DeleteOption, id)); err != nil {
			failed = errors.Join(failed, err)
			continue
		}
		resources = append(resources, workv1.AppliedManifestResourceMeta{ResourceIdentifier: id, Version: kind.Version, UID: string(o.GetUID())})
	}
	return resources, failed
}

func strategyFor(work *workv1.ManifestWork, id workv1.ResourceIdentifier) workv1.UpdateStrategyType {
	for _, config := range work.Spec.ManifestConfigs {
		if config.ResourceIdentifier == id && config.UpdateStrategy != nil {
			return config.UpdateStrategy.Type
		}
	}
	return workv1.UpdateStrategyTypeUpdate
}

func orphaned(option *workv1.DeleteOption, id workv1.ResourceIdentifier) bool {
	if option == nil || option.PropagationPolicy == workv1.DeletePropagationPolicyTypeForeground {
		return false
	}
	return option.PropagationPolicy == workv1.DeletePropagationPolicyTypeOrphan ||
		option.SelectivelyOrphan != nil && slices.Contains(option.SelectivelyOrphan.OrphaningRules, workv1.OrphaningRule(id))
}

// apply leaves o as the cluster has it. An update replaces the body, adds to the labels, annotations and owners, and
// keeps the finalizers.
func (w WorkAgent) apply(ctx context.Context, o *unstructured.Unstructured, strategy workv1.UpdateStrategyType, applied *workv1.AppliedManifestWork, owned bool) error {
	if strategy == workv1.UpdateStrategyTypeReadOnly {
		return w.Cluster.Get(ctx, client.ObjectKeyFromObject(o), o)
	}
	if strategy == workv1.UpdateStrategyTypeServerSideApply {
		if err := w.Cluster.Apply(ctx, client.ApplyConfigurationFromUnstructured(o), client.FieldOwner("work-agent"), client.ForceOwnership); err != nil {
			return err
		}
	}
	existing := kube.Untyped(o.GroupVersionKind(), "", "")
	if err := w.Cluster.Get(ctx, client.ObjectKeyFromObject(o), existing); apierrors.IsNotFound(err) {
		o.SetOwnerReferences(withOwner(nil, applied, owned))
		return w.Cluster.Create(ctx, o)
	} else if err != nil {
		return err
	}
	if strategy != workv1.UpdateStrategyTypeUpdate {
		o.Object = existing.Object
	}
	o.SetLabels(labels.Merge(existing.GetLabels(), o.GetLabels()))
	o.SetAnnotations(labels.Merge(existing.GetAnnotations(), o.GetAnnotations()))
	o.SetOwnerReferences(withOwner(existing.GetOwnerReferences(), applied, owned))
	o.SetFinalizers(existing.GetFinalizers())
	o.SetResourceVersion(existing.GetResourceVersion())
	return w.Cluster.Update(ctx, o)
}

// withOwner gives the owners with the AppliedManifestWork among them, or without it.
func withOwner(owners []metav1.OwnerReference, applied *workv1.AppliedManifestWork, owned bool) []metav1.OwnerReference {
	isApplied := func(owner metav1.OwnerReference) bool { return owner.UID == applied.UID }
	switch {
	case !owned:
		return slices.DeleteFunc(owners, isApplied)
	case slices.ContainsFunc(owners, isApplied):
		return owners
	}
	return append(owners, metav1.OwnerReference{APIVersion: workv1.GroupVersion.String(), Kind: appliedWorkKind, Name: applied.Name, UID: applied.UID})
}

// release lets go of objects, and gives those that are not gone yet.
func (w WorkAgent) release(ctx context.Context, applied *workv1.AppliedManifestWork, resources []workv1.AppliedManifestResourceMeta) (left []workv1.AppliedManifestResourceMeta, failed error) {
	for _, resource := range resources {
		done, err := w.releaseOne(ctx, applied, resource)
		if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
			continue
		}
		if failed = errors.Join(failed, err); !done || err != nil {
			left = append(left, resource)
		}
	}
	return left, failed
}

// releaseOne deletes an object only if no other AppliedManifestWork owns it.
func (w WorkAgent) releaseOne(ctx context.Context, applied *workv1.AppliedManifestWork, resource workv1.AppliedManifestResourceMeta) (done bool, err error) {
	kind, err := w.Cluster.RESTMapper().KindFor(schema.GroupVersionResource{Group: resource.Group, Version: resource.Version, Resource: resource.Resource})
	if err != nil {
		return false, err
	}
	o := kube.Untyped(kind, resource.Namespace, resource.Name)
	if err := w.Cluster.Get(ctx, client.ObjectKeyFromObject(o), o); err != nil {
		return false, err
	}
	others := withOwner(o.GetOwnerReferences(), applied, false)
	switch {
	case len(others) == len(o.GetOwnerReferences()):
		return true, nil
	case slices.ContainsFunc(others, func(owner metav1.OwnerReference) bool { return owner.Kind == appliedWorkKind }):
		o.SetOwnerReferences(others)
		return true, w.Cluster.Update(ctx, o)
	case string(o.GetUID()) != resource.UID:
		return true, nil
	case o.GetDeletionTimestamp() != nil:
		return false, nil
	}
	return false, w.Cluster.Delete(ctx, o, client.PropagationPolicy(metav1.DeletePropagationBackground))
}
