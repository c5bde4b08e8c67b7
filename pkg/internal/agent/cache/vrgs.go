package cache

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// This file is how the agent learns of the one fact that must not be late: that a VRG has turned primary.

// ErrBehind means that a VRG has changed since the view was taken.
var ErrBehind = errors.New("the watch on the VolumeReplicationGroups is behind")

func withName(name string) metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()}
}

// ReadVRG asks the API server for the VRG of a namespace/name, and gives nil if there is none. It needs no watch and no discovery.
func (c *Clients) ReadVRG(ctx context.Context, key string) (*ramen.VRG, error) {
	namespace, name, _ := strings.Cut(key, "/")
	list, err := c.Dynamic.Resource(ramen.VRGResource).Namespace(namespace).List(ctx, withName(name))
	if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading VolumeReplicationGroup %s: %w", key, err)
	}
	if err != nil || len(list.Items) == 0 {
		return nil, nil //nolint:nilerr // With no CRD there is no VRG.
	}
	var vrg ramen.VRG
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(list.Items[0].Object, &vrg); err != nil {
		return nil, fmt.Errorf("decoding VolumeReplicationGroup %s: %w", key, err)
	}
	return ramen.TrimVRG(&vrg), nil
}

// ReadMetadata asks the API server for one object, and gives nil if there is none. The agent's standing right is to list.
func (c *Clients) ReadMetadata(ctx context.Context, resource schema.GroupVersionResource, namespace, name string) (*metav1.PartialObjectMetadata, error) {
	list, err := c.Metadata.Resource(resource).Namespace(namespace).List(ctx, withName(name))
	if err != nil || len(list.Items) == 0 {
		return nil, client.IgnoreNotFound(err)
	}
	return &list.Items[0], nil
}

// ConfirmVRG shows that the API server answers, and that the view has all that it knows of a VRG.
func (c *Clients) ConfirmVRG(ctx context.Context, view View, key string) error {
	latest, err := c.ReadVRG(ctx, key)
	if err == nil && !equality.Semantic.DeepEqual(latest, view.VRG(key)) {
		return ErrBehind
	}
	return err
}

// ConfirmRoles shows that no VRG's spec has changed since the view was taken: by the API server for these keys, and
// by the watch for any other that covers the namespace. It passes over their status, which is long, and changes with each PVC that goes.
func (w *Watches) ConfirmRoles(ctx context.Context, view View, keys []string, namespace string) error {
	for _, key := range keys {
		vrgNamespace, name, _ := strings.Cut(key, "/")
		latest, err := w.ReadMetadata(ctx, ramen.VRGResource, vrgNamespace, name)
		switch {
		case err != nil:
			return fmt.Errorf("reading VolumeReplicationGroup %s: %w", key, err)
		case latest == nil && view.VRG(key) != nil, latest != nil && !view.hasVRGSpec(key, latest.UID, latest.Generation):
			return ErrBehind
		}
	}
	watched, err := w.watchedVRGs()
	for _, o := range watched {
		vrg := cluster.BodyOf[ramen.VRG](o)
		if slices.Contains(ramen.Namespaces(vrg), namespace) && !view.hasVRGSpec(o.Key(), o.UID, vrg.Generation) {
			return ErrBehind
		}
	}
	return err
}

func (w *Watches) watchedVRGs() ([]*cluster.Object, error) {
	w.mutex.Lock()
	store, served := w.stores[ramen.VRGKind.GroupKind()]
	w.mutex.Unlock()
	if !served {
		return nil, nil
	}
	return store.Read()
}

func (v *View) hasVRGSpec(key string, uid types.UID, generation int64) bool {
	namespace, name, _ := strings.Cut(key, "/")
	o := v.Get(kube.Ref{Group: ramen.VRGKind.Group, Kind: ramen.VRGKind.Kind, Namespace: namespace, Name: name})
	return o != nil && o.UID == uid && cluster.BodyOf[ramen.VRG](o).Generation == generation
}
