package snapshot

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot/load"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// ReadCluster reads a managed cluster, and keeps just what an agent would. It also gives what makes the result incomplete.
func ReadCluster(ctx context.Context, source Source, labelKeys []string) (orphans.Cluster, []string, error) {
	objects := newLatest[kube.Ref, *orphans.Object]()
	groups := newLatest[kube.Ref, *ramen.VolumeGroup]()
	applications := newLatest[kube.Ref, *orphans.LocalApplication]()
	kinds := map[schema.GroupKind]schema.GroupKind{}
	problems, err := read(ctx, source, load.Reader{
		Whole: func(kind schema.GroupKind, _ string) bool { return kind == ramen.VolumeGroupKind.GroupKind() },
		Visit: func(o *load.Object) error {
			if _, known := kinds[o.Kind]; !known {
				kinds[o.Kind] = o.Kind
			}
			kind := kinds[o.Kind] // One copy of its strings serves all objects of a kind.
			ref := kube.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: o.Meta.Namespace, Name: o.Meta.Name}
			switch kind {
			case ramen.VolumeGroupKind.GroupKind():
				var group ramen.VolumeGroup
				if err := o.Decode(&group); err != nil {
					return err
				}
				groups.put(ref, o, ramen.TrimGroup(&group))
			case argocd.ApplicationKind.GroupKind():
				applications.put(ref, o, orphans.LocalApplicationOf(&o.Meta))
			}
			if !argocd.Ignores(kind) {
				objects.put(ref, o, orphans.Trim(kind, &o.Meta, labelKeys))
			}
			return nil
		},
	}, nil)
	for _, doubts := range []map[kube.Ref]string{objects.doubts, groups.doubts} {
		problems = slices.AppendSeq(problems, maps.Values(doubts))
	}
	return orphans.Cluster{Objects: slices.Values(present(objects)), Groups: present(groups), Applications: present(applications)}, problems, err
}

func present[T any](l latest[kube.Ref, *T]) []*T {
	var values []*T
	for _, o := range l.copies {
		if o.value != nil {
			values = append(values, o.value)
		}
	}
	return values
}
