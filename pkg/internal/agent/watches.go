package agent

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

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
)

// objects is the mirror of one kind.
type objects struct {
	*mirror[cluster.Object]
	stop context.CancelFunc
}

// watches follow the cluster for as long as there is something to look for. They outlast a session with a hub.
type watches struct {
	*local
	interest cluster.Interest
	changed  func()
	life     context.Context
	stop     context.CancelFunc
	// rediscover is told when the cluster may serve other kinds.
	rediscover signal
	crds       *mirror[definition]
	settings   *mirror[cluster.Object]

	mutex   sync.Mutex
	served  served
	learnt  []string
	mirrors map[schema.GroupKind]objects
}

func startWatches(ctx context.Context, from *local, interest cluster.Interest, changed func()) *watches {
	w := &watches{
		local: from, interest: interest, changed: changed, rediscover: newSignal(), served: served{problem: errSyncing},
		settings: newMirror[cluster.Object](changed), mirrors: map[schema.GroupKind]objects{},
	}
	w.life, w.stop = context.WithCancel(ctx)
	w.crds = newMirror[definition](func() { w.rediscover.send(); changed() })
	go w.crds.keep(w.life, func(ctx context.Context) error {
		return follow(ctx, w.crds, w.metadata.Resource(definitions), "", func(o runtime.Object) (*definition, error) {
			// A CRD is named resource.group.
			return &definition{resource: schema.ParseGroupResource(metadataOf(o).Name), version: metadataOf(o).ResourceVersion}, nil
		})
	})
	go w.settings.keep(w.life, func(ctx context.Context) error {
		return follow(ctx, w.settings, w.kube.CoreV1().ConfigMaps(""), "metadata.name="+argocd.SettingsName, func(o runtime.Object) (*cluster.Object, error) {
			return cluster.Settings(o.(*corev1.ConfigMap).Namespace, o.(*corev1.ConfigMap).Data), nil
		})
	})
	go w.keepDiscovering()
	return w
}

var definitions = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

func metadataOf(o runtime.Object) *metav1.ObjectMeta {
	return &o.(*metav1.PartialObjectMetadata).ObjectMeta
}

// lagTries is how often discovery may lag behind a CRD before that counts as a fault.
const lagTries = 10

// keepDiscovering asks again after each change of the CRDs or the learnt kinds, and for as long as a kind that is
// looked in remains undiscovered.
func (w *watches) keepDiscovering() {
	tries := 0
	w.rediscover.serve(w.life, 10*time.Minute, func() time.Duration {
		defined, problem := w.crds.read()
		if problem != nil {
			return 0
		}
		found := discover(w.kube.Discovery(), defined)
		found.overdue = tries >= lagTries
		w.mutex.Lock()
		w.served = found
		w.adjust()
		s := sight{unseen: map[string]string{}, learnt: w.learnt}
		s.noteUnserved(found, w.fixed(), found.undiscovered(defined))
		w.mutex.Unlock()
		w.changed()
		if tries++; found.problem == nil && !s.syncing && len(s.unreadable)+len(s.unseen) == 0 {
			tries = 0
		} else {
			w.rediscover.send()
		}
		return min(time.Duration(tries+1)*200*time.Millisecond, maxBackOff)
	})
}

// fixed gives the resources that are looked in whatever was learnt.
func (w *watches) fixed() []schema.GroupResource {
	resources := slices.Clone(w.extraKinds)
	for _, resource := range cluster.Watched {
		resources = append(resources, resource.GroupResource())
	}
	return resources
}

// learn sets the learnt kinds, as Kind.group.
func (w *watches) learn(kinds []string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if !slices.Equal(w.learnt, kinds) {
		w.learnt = kinds
		w.adjust()
		w.rediscover.send()
	}
}

// adjust starts and stops mirrors to fit what is wanted and served. The caller holds the mutex.
func (w *watches) adjust() {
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
	for kind, m := range w.mirrors {
		if _, ok := wanted[kind]; !ok {
			m.stop()
			delete(w.mirrors, kind)
		}
	}
	for kind, r := range wanted {
		if _, ok := w.mirrors[kind]; !ok {
			w.mirrors[kind] = w.start(r)
		}
	}
}

func (w *watches) start(r resource) objects {
	ctx, stop := context.WithCancel(w.life)
	m := newMirror[cluster.Object](w.changed)
	go m.keep(ctx, func(ctx context.Context) (err error) {
		if cluster.NeedsBody(r.kind, w.interest) {
			err = follow(ctx, m, w.dynamic.Resource(r.GroupVersionResource), "", func(o runtime.Object) (*cluster.Object, error) { return w.trimWhole(r.kind, o) })
		} else {
			err = follow(ctx, m, w.metadata.Resource(r.GroupVersionResource), "", func(o runtime.Object) (*cluster.Object, error) {
				return cluster.Trim(r.kind, metadataOf(o), nil, w.interest)
			})
		}
		if apierrors.IsNotFound(err) {
			// Its CRD, or its version, has gone. Discovery says what there is now.
			w.forget(r.kind, m)
			return errSyncing
		}
		return err
	})
	return objects{mirror: m, stop: stop}
}

func (w *watches) forget(kind schema.GroupKind, m *mirror[cluster.Object]) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if current := w.mirrors[kind]; current.mirror == m {
		current.stop()
		delete(w.mirrors, kind)
		w.served.problem = errSyncing
	}
	w.rediscover.send()
}

func (w *watches) trimWhole(kind schema.GroupKind, o runtime.Object) (*cluster.Object, error) {
	whole := o.(*unstructured.Unstructured)
	whole.SetManagedFields(nil)
	decode := func(into any) error { return runtime.DefaultUnstructuredConverter.FromUnstructured(whole.Object, into) }
	var partial metav1.PartialObjectMetadata
	if err := decode(&partial); err != nil {
		return nil, err
	}
	return cluster.Trim(kind, &partial.ObjectMeta, decode, w.interest)
}

// resourceOf gives the resource of a kind that is watched.
func (w *watches) resourceOf(kind schema.GroupKind) (schema.GroupVersionResource, bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	r, ok := w.served.byKind[kind]
	return r.GroupVersionResource, ok
}
