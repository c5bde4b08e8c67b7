// Package orphans tells, from the objects on a cluster and the roster, which workloads are orphaned there.
package orphans

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// Object is the little that the rules need of an object. An agent holds tens of thousands.
type Object struct {
	kube.Ref
	argocd.Marks
	// Instances holds the values of the tracking labels that the object has.
	Instances Labels
	// Labels is kept for claims alone, which volume groups select by label.
	Labels Labels
	// Finalizers is kept only while the object is terminating.
	Finalizers  []string
	CreatedUnix int64
	Owned       bool
	Terminating bool
}

// Label is one label.
type Label struct{ Key, Value string }

// Labels are labels in a tenth of the room of a map. They implement labels.Labels.
type Labels []Label

// Lookup gives a label's value, and whether it is there.
func (l Labels) Lookup(key string) (string, bool) {
	for _, label := range l {
		if label.Key == key {
			return label.Value, true
		}
	}
	return "", false
}

// Get gives a label's value.
func (l Labels) Get(key string) string {
	value, _ := l.Lookup(key)
	return value
}

// Has reports whether a label is there.
func (l Labels) Has(key string) bool {
	_, has := l.Lookup(key)
	return has
}

// Trim gives the Object for some metadata, or nil if no rule could ever look at it.
func Trim(kind schema.GroupKind, meta *metav1.ObjectMeta, labelKeys []string) *Object {
	o := &Object{
		Ref:   kube.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: phrase.Shared(meta.Namespace), Name: meta.Name},
		Owned: len(meta.OwnerReferences) > 0,
	}
	if o.Owned && kind != kube.Claim {
		return nil
	}
	o.Marks = argocd.MarksOf(o.Ref, meta.Annotations)
	o.Application, o.Installation = phrase.Shared(o.Application), phrase.Shared(o.Installation)
	for _, key := range labelKeys {
		if value := meta.Labels[key]; value != "" {
			o.Instances = append(o.Instances, Label{key, phrase.Shared(value)})
		}
	}
	if !o.Owned && !o.Annotated && len(o.Instances) == 0 {
		return nil
	}
	if !meta.CreationTimestamp.IsZero() {
		o.CreatedUnix = meta.CreationTimestamp.Unix()
	}
	if kind == kube.Claim {
		for _, key := range slices.Sorted(maps.Keys(meta.Labels)) {
			o.Labels = append(o.Labels, Label{phrase.Shared(key), phrase.Shared(meta.Labels[key])})
		}
	}
	if meta.DeletionTimestamp != nil {
		o.Terminating, o.Finalizers = true, slices.Clone(meta.Finalizers)
	}
	return o
}

// LocalApplication is an Application on the cluster itself, as the pull model makes them.
type LocalApplication struct{ Namespace, Name string }

// LocalApplicationOf reads an Application's metadata. Where the hub is itself a managed cluster, our own
// preview is there too, and is none.
func LocalApplicationOf(meta *metav1.ObjectMeta) *LocalApplication {
	if slices.ContainsFunc(meta.OwnerReferences, kube.IsCleanup) {
		return nil
	}
	return &LocalApplication{Namespace: meta.Namespace, Name: meta.Name}
}

// Tracks reports whether the Application's objects could carry this name.
func (a LocalApplication) Tracks(name string) bool {
	return name == a.Name || name == argocd.InstanceName(a.Namespace, a.Name, "elsewhere")
}

func (a LocalApplication) String() string { return a.Namespace + "/" + a.Name }
