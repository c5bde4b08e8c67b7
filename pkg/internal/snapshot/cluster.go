package snapshot

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot/load"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// ReadCluster reads a managed cluster, and keeps just what an agent would. It also gives what makes the result incomplete.
func ReadCluster(ctx context.Context, source Source, interest cluster.Interest) (*cluster.Cluster, []string, error) {
	objects := newLatest[kube.Ref, *cluster.Object]()
	kinds := map[schema.GroupKind]schema.GroupKind{}
	isSettings := func(kind schema.GroupKind, name string) bool {
		return kind == kube.ConfigMap && name == argocd.SettingsName
	}
	clusterScoped := sets.New[schema.GroupKind]()
	problems, err := source.Read(ctx, load.Reader{
		Whole: func(kind schema.GroupKind, name string) bool {
			return cluster.NeedsBody(kind, interest) || isSettings(kind, name) || kind == kube.CRD && interest.Scopes
		},
		Visit: func(o *load.Object) error {
			if _, known := kinds[o.Kind]; !known {
				kinds[o.Kind] = o.Kind
			}
			kind := kinds[o.Kind] // One copy of its strings serves all objects of a kind.
			if isSettings(kind, o.Meta.Name) {
				var settings corev1.ConfigMap
				if err := o.Decode(&settings); err != nil {
					return err
				}
				objects.put(kube.Ref{Namespace: o.Meta.Namespace}, o, cluster.Settings(o.Meta.Namespace, settings.Data))
			}
			if kind == kube.CRD && interest.Scopes {
				var crd kube.Definition
				if err := o.Decode(&crd); err != nil {
					return err
				}
				if defined, wide := crd.Defines(); wide {
					clusterScoped.Insert(defined)
				}
			}
			if argocd.Ignores(kind) {
				return nil
			}
			trimmed, err := cluster.Trim(kind, &o.Meta, o.Decode, interest)
			objects.put(kube.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: o.Meta.Namespace, Name: o.Meta.Name}, o, trimmed)
			return err
		},
	}, nil)
	present := func(yield func(*cluster.Object) bool) {
		for _, o := range objects.copies {
			if o.value != nil && !yield(o.value) {
				return
			}
		}
	}
	read := cluster.New(present, nil)
	read.IsClusterScoped = clusterScoped.Has
	return read, slices.AppendSeq(problems, maps.Values(objects.doubts)), err
}
