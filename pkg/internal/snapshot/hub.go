package snapshot

import (
	"context"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot/load"
)

// Hub is a hub's objects. It implements index.Store.
type Hub struct {
	objects latest[hubKey, metav1.Object]
	keyed   map[hubKey][]metav1.Object
	// Problems says what makes the snapshot incomplete.
	Problems []string
}

// hubKey is a kind with a name, or with a key of package index.
type hubKey struct {
	kind            reflect.Type
	namespace, name string
}

// ReadHub reads those parts of a hub.
func ReadHub(ctx context.Context, source Source, parts index.Part) (*Hub, error) {
	kinds := map[schema.GroupKind]index.Kind{}
	var needs []Need
	for _, kind := range index.Kinds {
		if kind.Part&parts != 0 {
			kinds[kind.GroupKind()] = kind
			needs = append(needs, Need{Kind: kind.GroupVersionKind, Resource: kind.Resource, Name: kind.Name, Labels: kind.Label})
		}
	}
	wanted := func(group schema.GroupKind, name string) (index.Kind, bool) {
		kind, ok := kinds[group]
		return kind, ok && (kind.Name == "" || kind.Name == name)
	}
	h := &Hub{objects: newLatest[hubKey, metav1.Object]()}
	problems, err := source.Read(ctx, load.Reader{
		Whole: func(group schema.GroupKind, name string) bool {
			kind, ok := wanted(group, name)
			return ok && !kind.MetadataOnly()
		},
		Visit: func(o *load.Object) error {
			if kind, ok := wanted(o.Kind, o.Meta.Name); ok {
				return h.add(kind, o)
			}
			return nil
		},
	}, needs)
	h.Problems = slices.AppendSeq(problems, maps.Values(h.objects.doubts))
	h.buildIndex()
	return h, err
}

func (h *Hub) add(kind index.Kind, o *load.Object) error {
	value := kind.New()
	if policy, ok := value.(*metav1.PartialObjectMetadata); ok {
		policy.ObjectMeta = o.Meta
	} else if kind.MetadataOnly() {
		value.SetNamespace(o.Meta.Namespace)
		value.SetName(o.Meta.Name)
	} else if err := o.Decode(value); err != nil {
		return err
	}
	index.Trim(value)
	// The items of a typed list have no kind, and are no different for that.
	value.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
	h.objects.put(hubKey{reflect.TypeOf(value), o.Meta.Namespace, o.Meta.Name}, o, value)
	return nil
}

func (h *Hub) buildIndex() {
	h.keyed = map[hubKey][]metav1.Object{}
	for key, o := range h.objects.copies {
		for _, name := range slices.Compact(slices.Sorted(slices.Values(append(index.Keys(o.value), "")))) {
			h.keyed[hubKey{kind: key.kind, name: name}] = append(h.keyed[hubKey{kind: key.kind, name: name}], o.value)
		}
	}
}

// View answers the rules' questions.
func (h *Hub) View() index.View { return index.View{Store: h} }

// Get implements index.Store.
func (h *Hub) Get(kind metav1.Object, namespace, name string) metav1.Object {
	return h.objects.copies[hubKey{reflect.TypeOf(kind), namespace, name}].value
}

// Find implements index.Store.
func (h *Hub) Find(kind metav1.Object, key string) []metav1.Object {
	return h.keyed[hubKey{kind: reflect.TypeOf(kind), name: key}]
}
