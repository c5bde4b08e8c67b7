package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/served"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

var definitions = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// inventory watches the cluster for as long as the roster has entries.
type inventory struct {
	*local
	labelKeys []string
	stop      context.CancelFunc

	objects      map[schema.GroupResource]*mirror[orphans.Object]
	groups       *mirror[ramen.VolumeGroup]
	applications *mirror[orphans.LocalApplication]
	crds         *mirror[string]
	// defined is told, for each resource, when its CRD changes.
	defined map[string]signal
}

func startInventory(ctx context.Context, cluster *local, labelKeys []string, changed func()) *inventory {
	ctx, stop := context.WithCancel(ctx)
	v := &inventory{
		local: cluster, labelKeys: labelKeys, stop: stop, defined: map[string]signal{},
		objects: map[schema.GroupResource]*mirror[orphans.Object]{}, crds: newMirror[string](changed),
		groups: newMirror[ramen.VolumeGroup](changed), applications: newMirror[orphans.LocalApplication](changed),
	}
	for _, resource := range slices.Concat(orphans.Watched, cluster.extraKinds) {
		v.objects[resource] = newMirror[orphans.Object](changed)
		v.defined[resource.String()] = newSignal()
	}
	// Applications have their own signal, since one may also be among the extra kinds.
	groupsDefined, applicationsDefined := newSignal(), newSignal()

	for resource, m := range v.objects {
		go whileServed(ctx, v, m, resource, v.defined[resource.String()], func(r *served.Resource) error {
			return follow(ctx, m, v.metadata.Resource(r.GroupVersionResource), "", func(o runtime.Object) (*orphans.Object, error) {
				return orphans.Trim(r.GroupKind(), metadataOf(o), labelKeys), nil
			})
		})
	}
	go whileServed(ctx, v, v.groups, ramen.VolumeGroups, groupsDefined, func(r *served.Resource) error {
		return follow(ctx, v.groups, v.dynamic.Resource(r.GroupVersionResource), "", trimGroup)
	})
	go whileServed(ctx, v, v.applications, argocd.Applications, applicationsDefined, func(r *served.Resource) error {
		return follow(ctx, v.applications, v.metadata.Resource(r.GroupVersionResource), "", func(o runtime.Object) (*orphans.LocalApplication, error) {
			return orphans.LocalApplicationOf(metadataOf(o)), nil
		})
	})
	own := map[string]signal{ramen.VolumeGroups.String(): groupsDefined, argocd.Applications.String(): applicationsDefined}
	go v.crds.keep(ctx, func() error {
		return follow(ctx, v.crds, v.metadata.Resource(definitions), "", func(o runtime.Object) (*string, error) {
			// A CRD is named resource.group. Sending on a missing signal does nothing.
			v.defined[metadataOf(o).Name].send()
			own[metadataOf(o).Name].send()
			return nil, nil
		})
	})
	return v
}

func metadataOf(o runtime.Object) *metav1.ObjectMeta {
	return &o.(*metav1.PartialObjectMetadata).ObjectMeta
}

func trimGroup(o runtime.Object) (*ramen.VolumeGroup, error) {
	var group ramen.VolumeGroup
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.(*unstructured.Unstructured).Object, &group); err != nil {
		return nil, err
	}
	return ramen.TrimGroup(&group), nil
}

// whileServed keeps a mirror of a resource that the cluster may not have, or not yet.
func whileServed[T any](ctx context.Context, v *inventory, m *mirror[T], resource schema.GroupResource, defined signal, run func(*served.Resource) error) {
	// Discovery follows a new CRD by a moment, so it is asked a few times.
	const tries = 6
	left := 0
	m.keep(ctx, func() error {
		found, err := served.Find(ctx, v.discovery, resource)
		if err != nil {
			return err
		}
		if found != nil {
			return run(found)
		}
		m.replace(nil, errNotInstalled)
		if left--; left < 0 {
			select {
			case <-defined:
				left = tries
			case <-time.After(10 * time.Minute):
			case <-ctx.Done():
			}
		}
		return nil
	})
}

// sight is what the inventory can tell at one moment.
type sight struct {
	orphans.Cluster
	syncing bool
	// unreadable says what could not be read. Unreadable is never clean.
	unreadable []string
	// absent names the kinds that matter and that the cluster does not have.
	absent []string
}

func (v *inventory) look() sight {
	var s sight
	var objects [][]*orphans.Object
	for resource, m := range v.objects {
		objects = append(objects, take(&s, resource, m))
	}
	s.Groups, s.Applications = take(&s, ramen.VolumeGroups, v.groups), take(&s, argocd.Applications, v.applications)
	take(&s, definitions.GroupResource(), v.crds)
	s.Objects = slices.Values(slices.Concat(objects...))
	slices.Sort(s.unreadable)
	slices.Sort(s.absent)
	return s
}

func take[T any](s *sight, resource schema.GroupResource, m *mirror[T]) []*T {
	items, problem := m.read()
	switch {
	case errors.Is(problem, errSyncing):
		s.syncing = true
	case errors.Is(problem, errNotInstalled):
		s.absent = append(s.absent, resource.String())
	case problem != nil:
		s.unreadable = append(s.unreadable, fmt.Sprintf("%s (%s)", resource, stable(problem)))
	}
	return items
}

// stable drops the request's URL from an error. It differs each time, and each difference would be a write.
func stable(err error) string {
	message := err.Error()
	if _, cause, found := strings.Cut(message, `": `); found && strings.Contains(message, `"http`) {
		return cause
	}
	return message
}
