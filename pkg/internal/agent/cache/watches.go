package cache

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/wake"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
)

// objects is the store of one kind.
type objects struct {
	*Store[cluster.Object]
	stop context.CancelFunc
}

// Watches follow the cluster for as long as there is something to look for. They outlast a session with a hub.
type Watches struct {
	*Clients
	Interest cluster.Interest
	changed  func()
	life     context.Context
	stop     context.CancelFunc
	// rediscover is told when the cluster may serve other kinds.
	rediscover wake.Signal
	crds       *Store[definition]
	settings   *Store[cluster.Object]

	mutex  sync.Mutex
	served served
	learnt []string
	stores map[schema.GroupKind]objects
}

func startWatches(ctx context.Context, from *Clients, interest cluster.Interest, changed func()) *Watches {
	w := &Watches{
		Clients: from, Interest: interest, changed: changed, rediscover: wake.New(), served: served{problem: ErrSyncing},
		settings: NewStore[cluster.Object](changed), stores: map[schema.GroupKind]objects{},
	}
	w.life, w.stop = context.WithCancel(ctx)
	w.crds = NewStore[definition](func() { w.rediscover.Send(); changed() })
	go w.crds.Keep(w.life, func(ctx context.Context) error {
		return Follow(ctx, w.crds, w.Metadata.Resource(definitions), "", func(o runtime.Object) (*definition, error) {
			// A CRD is named resource.group.
			return &definition{resource: schema.ParseGroupResource(MetadataOf(o).Name), version: MetadataOf(o).ResourceVersion}, nil
		})
	})
	go w.settings.Keep(w.life, func(ctx context.Context) error {
		return Follow(ctx, w.settings, w.Kube.CoreV1().ConfigMaps(""), "metadata.name="+argocd.SettingsName, func(o runtime.Object) (*cluster.Object, error) {
			return cluster.Settings(o.(*corev1.ConfigMap).Namespace, o.(*corev1.ConfigMap).Data), nil
		})
	})
	go w.keepDiscovering()
	return w
}

var definitions = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// MetadataOf takes an object from a metadata client.
func MetadataOf(o runtime.Object) *metav1.ObjectMeta {
	return &o.(*metav1.PartialObjectMetadata).ObjectMeta
}

// lagTries is how often discovery may lag behind a CRD before that counts as a fault.
const lagTries = 10

// keepDiscovering asks again after each change of the CRDs or the learnt kinds, and for as long as a kind that is
// looked in remains undiscovered.
func (w *Watches) keepDiscovering() {
	tries := 0
	w.rediscover.Serve(w.life, 10*time.Minute, func() time.Duration {
		defined, problem := w.crds.Read()
		if problem != nil {
			return 0
		}
		found := discover(w.Kube.Discovery(), defined)
		found.overdue = tries >= lagTries
		w.mutex.Lock()
		w.served = found
		w.adjust()
		lag := View{unseen: map[string]string{}, learnt: w.learnt}
		lag.noteUnserved(found, w.fixed(), found.undiscovered(defined))
		w.mutex.Unlock()
		w.changed()
		if tries++; found.problem == nil && !lag.Syncing && len(lag.unreadable)+len(lag.unseen) == 0 {
			tries = 0
		} else {
			w.rediscover.Send()
		}
		return min(time.Duration(tries+1)*200*time.Millisecond, maxBackOff)
	})
}

// fixed gives the resources that are looked in whatever was learnt.
func (w *Watches) fixed() []schema.GroupResource {
	resources := slices.Clone(w.ExtraKinds)
	for _, resource := range cluster.Watched {
		resources = append(resources, resource.GroupResource())
	}
	return resources
}

// learn sets the learnt kinds, as Kind.group.
func (w *Watches) learn(kinds []string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if !slices.Equal(w.learnt, kinds) {
		w.learnt = kinds
		w.adjust()
		w.rediscover.Send()
	}
}

// adjust starts and stops stores to fit what is wanted and served. The caller holds the mutex.
func (w *Watches) adjust() {
	if w.served.problem != nil {
		return
	}
	wanted := map[schema.GroupKind]resource{}
	for _, name := range w.fixed() {
		if r, ok := w.served.byResource[name]; ok {
			wanted[r.kind] = r
		}
	}
	for _, name := range w.learnt {
		if r, ok := w.served.byKind[schema.ParseGroupKind(name)]; ok && r.custom && r.namespaced {
			wanted[r.kind] = r
		}
	}
	for kind, store := range w.stores {
		if _, ok := wanted[kind]; !ok {
			store.stop()
			delete(w.stores, kind)
		}
	}
	for kind, r := range wanted {
		if _, ok := w.stores[kind]; !ok {
			w.stores[kind] = w.start(r)
		}
	}
}

func (w *Watches) start(r resource) objects {
	ctx, stop := context.WithCancel(w.life)
	store := NewStore[cluster.Object](w.changed)
	go store.Keep(ctx, func(ctx context.Context) (err error) {
		if cluster.NeedsBody(r.kind, w.Interest) {
			err = Follow(ctx, store, w.Dynamic.Resource(r.GroupVersionResource), "", func(o runtime.Object) (*cluster.Object, error) { return w.trimWhole(r.kind, o) })
		} else {
			err = Follow(ctx, store, w.Metadata.Resource(r.GroupVersionResource), "", func(o runtime.Object) (*cluster.Object, error) {
				return cluster.Trim(r.kind, MetadataOf(o), nil, w.Interest)
			})
		}
		if apierrors.IsNotFound(err) {
			// Its CRD, or its version, has gone. Discovery says what there is now.
			w.forget(r.kind, store)
			return ErrSyncing
		}
		return err
	})
	return objects{Store: store, stop: stop}
}

func (w *Watches) forget(kind schema.GroupKind, store *Store[cluster.Object]) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if current := w.stores[kind]; current.Store == store {
		current.stop()
		delete(w.stores, kind)
		w.served.problem = ErrSyncing
	}
	w.rediscover.Send()
}

func (w *Watches) trimWhole(kind schema.GroupKind, o runtime.Object) (*cluster.Object, error) {
	whole := o.(*unstructured.Unstructured)
	whole.SetManagedFields(nil)
	decode := func(into any) error { return runtime.DefaultUnstructuredConverter.FromUnstructured(whole.Object, into) }
	var partial metav1.PartialObjectMetadata
	if err := decode(&partial); err != nil {
		return nil, err
	}
	return cluster.Trim(kind, &partial.ObjectMeta, decode, w.Interest)
}

// ResourceOf gives the resource of a kind that is watched.
func (w *Watches) ResourceOf(kind schema.GroupKind) (schema.GroupVersionResource, bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	r, ok := w.served.byKind[kind]
	return r.GroupVersionResource, ok
}
