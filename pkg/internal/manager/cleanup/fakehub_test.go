package cleanup

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

var (
	scheme  = hub.Scheme()
	decoder = serializer.NewCodecFactory(scheme).UniversalDecoder()
)

// fakeHub is an API server in memory, with a clock. No controller runs on it. It implements hub.Store.
type fakeHub struct {
	client.WithWatch
	t     *testing.T
	clock *clocktesting.FakePassiveClock
	// writes counts those that were made. admit may refuse one of the manager's, given as "create PlacementDecision".
	writes int
	admit  func(write string, o client.Object) error
	// deliver, if set, stands between the manager and each write that is admitted.
	deliver func(write string, apply func() error) error
	// version counts the writes of everyone.
	version int
	// listed holds each kind's objects until the next write to that kind.
	listed objects
	// stale is served as the cache, if set.
	stale objects
	// setSpec is kept here, since our type reads a template and cannot write it.
	setSpec argocd.ApplicationSetSpec
}

func caseFile(name, site string) snapshot.Path {
	return snapshot.Path("../../../../test/cases/" + name + "/" + site + ".yaml")
}

// newFakeHub has the hub of a case.
func newFakeHub(t *testing.T, caseName string) *fakeHub {
	h := &fakeHub{t: t, listed: objects{}, clock: clocktesting.NewFakePassiveClock(time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC))}
	saved, err := snapshot.ReadHub(t.Context(), caseFile(caseName, "hub"), index.Workloads)
	h.must(err)
	for _, set := range index.All[*argocd.ApplicationSet](saved) {
		h.setSpec = set.Spec
	}
	name := func(o client.Object) []string { return []string{o.GetName()} }
	builder := newBuilder().WithIndex(&ocm.Work{}, "metadata.name", name).WithIndex(&ocm.AddOn{}, "metadata.name", name).
		WithStatusSubresource(&v1alpha1.FailoverCleanup{}, &v1alpha1.WorkloadInventory{}, &v1alpha1.KeepRequest{}, &ocm.Decision{}, &ocm.Work{})
	for _, kind := range index.Kinds {
		for _, o := range saved.Find(kind.Blank, "") {
			builder = builder.WithObjects(o.(client.Object))
		}
	}
	builder = builder.WithObjects(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "openshift-gitops", UID: "gitops"}})
	h.WithWatch = interceptor.NewClient(builder.Build(), interceptor.Funcs{
		Create: h.create, Patch: h.patch, Update: h.update,
		Delete: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.DeleteOption) error {
			h.changes(o)
			return c.Delete(ctx, o, options...)
		},
		SubResourceUpdate: func(ctx context.Context, c client.Client, _ string, o client.Object, options ...client.SubResourceUpdateOption) error {
			h.changes(o)
			return c.Status().Update(ctx, o, options...)
		},
	})
	return h
}

// newBuilder tracks no managed fields, which would take most of a test's time.
func newBuilder() *fake.ClientBuilder {
	return fake.NewClientBuilder().WithScheme(scheme).WithObjectTracker(clienttesting.NewObjectTracker(scheme, decoder))
}

func (h *fakeHub) changes(o client.Object) {
	h.version++
	delete(h.listed, index.KindOf(o).Kind)
}

func (h *fakeHub) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// create, update and patch add what an API server does and the fake client does not.
func (h *fakeHub) create(ctx context.Context, c client.WithWatch, o client.Object, options ...client.CreateOption) error {
	h.changes(o)
	o.SetUID(types.UID(fmt.Sprint("uid-", h.writes)))
	o.SetGeneration(1)
	o.SetCreationTimestamp(metav1.NewTime(h.clock.Now()))
	return c.Create(ctx, o, options...)
}

func (h *fakeHub) update(ctx context.Context, c client.WithWatch, o client.Object, options ...client.UpdateOption) error {
	h.changes(o)
	if work, ok := o.(*ocm.Work); ok {
		work.Generation++
	}
	return c.Update(ctx, o, options...)
}

func (h *fakeHub) patch(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, options ...client.PatchOption) error {
	h.changes(o)
	before := o.DeepCopyObject().(client.Object)
	if err := c.Get(ctx, client.ObjectKeyFromObject(o), before); err != nil {
		return err
	}
	if slices.Contains(options, client.PatchOption(client.DryRunAll)) {
		return newBuilder().WithObjects(before).Build().Patch(ctx, o, patch)
	}
	if inventory, ok := o.(*v1alpha1.WorkloadInventory); ok && !equality.Semantic.DeepEqual(inventory.Spec, before.(*v1alpha1.WorkloadInventory).Spec) {
		inventory.Generation++
	}
	if request, ok := o.(*v1alpha1.KeepRequest); ok {
		request.Generation++
	}
	return c.Patch(ctx, o, patch, options...)
}

// asManager is the client whose writes are counted, and may be refused.
func (h *fakeHub) asManager() client.Client {
	write := func(verb string, o client.Object, do func() error) error {
		if h.admit != nil {
			if err := h.admit(verb+" "+index.KindOf(o).Kind, o); err != nil {
				return err
			}
		}
		if h.writes++; h.deliver != nil {
			return h.deliver(verb+" "+index.KindOf(o).Kind, do)
		}
		return do()
	}
	return interceptor.NewClient(h.WithWatch, interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.CreateOption) error {
			return write("create", o, func() error { return c.Create(ctx, o, options...) })
		},
		Patch: func(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, options ...client.PatchOption) error {
			return write("patch", o, func() error { return c.Patch(ctx, o, patch, options...) })
		},
		Update: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.UpdateOption) error {
			return write("update", o, func() error { return c.Update(ctx, o, options...) })
		},
		Delete: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.DeleteOption) error {
			return write("delete", o, func() error { return c.Delete(ctx, o, options...) })
		},
		SubResourceUpdate: func(ctx context.Context, c client.Client, _ string, o client.Object, options ...client.SubResourceUpdateOption) error {
			return write("status", o, func() error { return c.Status().Update(ctx, o, options...) })
		},
	})
}

func (h *fakeHub) Cached(ctx context.Context) hub.Reading {
	if h.stale != nil {
		return h.stale.reading()
	}
	return h.Fresh(ctx, nil)
}

func (h *fakeHub) Fresh(context.Context, func(hub.Reading)) hub.Reading { return h.objects().reading() }

func (h *fakeHub) objects() objects {
	for _, kind := range index.Kinds {
		if _, current := h.listed[kind.Kind]; current || kind.Part == index.Policies {
			continue
		}
		h.listed[kind.Kind] = nil
		list, err := scheme.New(kind.GroupVersion().WithKind(kind.Kind + "List"))
		h.must(err)
		h.must(h.List(h.t.Context(), list.(client.ObjectList)))
		h.must(meta.EachListItem(list, func(o runtime.Object) error {
			if set, ok := o.(*argocd.ApplicationSet); ok {
				set.Spec = h.setSpec
			}
			h.listed[kind.Kind] = append(h.listed[kind.Kind], o.(metav1.Object))
			return nil
		}))
	}
	return maps.Clone(h.listed)
}

// objects implements index.Store.
type objects map[string][]metav1.Object

func (all objects) reading() hub.Reading {
	return hub.Reading{View: index.View{Store: all}, Err: func() error { return nil }}
}

func (all objects) Get(kind metav1.Object, namespace, name string) metav1.Object {
	for _, o := range all.Find(kind, "") {
		if o.GetNamespace() == namespace && o.GetName() == name {
			return o
		}
	}
	return nil
}

func (all objects) Find(kind metav1.Object, key string) []metav1.Object {
	return slices.DeleteFunc(slices.Clone(all[index.KindOf(kind).Kind]), func(o metav1.Object) bool {
		return key != "" && !slices.Contains(index.Keys(o), key)
	})
}

func TestMain(m *testing.M) {
	// With no logger, controller-runtime prints a stack after 30 s.
	log.SetLogger(logr.Discard())
	os.Exit(m.Run())
}
