package cleanup

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

var scheme = hub.Scheme()

// fakeHub is an API server in memory, with a clock. No controller runs on it. It implements Store.
type fakeHub struct {
	client.WithWatch
	t     *testing.T
	clock *clocktesting.FakePassiveClock
	// writes counts those that were made. admit may refuse one of the manager's, given as "create PlacementDecision".
	writes int
	admit  func(write string, o client.Object) error
	// stale is served as the cache, if set.
	stale objects
	// setSpec is kept here, since our type reads a template and cannot write it.
	setSpec argocd.ApplicationSetSpec
}

// newFakeHub has the hub of the case in which every check passes.
func newFakeHub(t *testing.T) *fakeHub {
	h := &fakeHub{t: t, clock: clocktesting.NewFakePassiveClock(time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC))}
	saved, err := snapshot.ReadHub(t.Context(), snapshot.Path("../../../../test/cases/runbook/hub.yaml"), index.Workloads)
	h.must(err)
	h.setSpec = index.All[*argocd.ApplicationSet](saved)[0].Spec
	builder := fake.NewClientBuilder().WithScheme(scheme).WithStatusSubresource(&v1alpha1.FailoverCleanup{}, &v1alpha1.WorkloadInventory{}, &ocm.Decision{})
	for _, kind := range index.Kinds {
		for _, o := range saved.Find(kind.Blank, "") {
			builder = builder.WithObjects(o.(client.Object))
		}
	}
	h.WithWatch = interceptor.NewClient(builder.Build(), interceptor.Funcs{Create: h.create, Patch: h.patch})
	return h
}

func (h *fakeHub) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// create and patch add what an API server does and the fake client does not.
func (h *fakeHub) create(ctx context.Context, c client.WithWatch, o client.Object, options ...client.CreateOption) error {
	o.SetUID(types.UID(fmt.Sprint("uid-", h.writes)))
	o.SetGeneration(1)
	o.SetCreationTimestamp(metav1.NewTime(h.clock.Now()))
	return c.Create(ctx, o, options...)
}

func (h *fakeHub) patch(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, options ...client.PatchOption) error {
	before := o.DeepCopyObject().(client.Object)
	if err := c.Get(ctx, client.ObjectKeyFromObject(o), before); err != nil {
		return err
	}
	if slices.Contains(options, client.PatchOption(client.DryRunAll)) {
		return fake.NewClientBuilder().WithScheme(scheme).WithObjects(before).Build().Patch(ctx, o, patch)
	}
	if inventory, ok := o.(*v1alpha1.WorkloadInventory); ok && !equality.Semantic.DeepEqual(inventory.Spec, before.(*v1alpha1.WorkloadInventory).Spec) {
		inventory.Generation++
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
		h.writes++
		return do()
	}
	return interceptor.NewClient(h.WithWatch, interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.CreateOption) error {
			return write("create", o, func() error { return c.Create(ctx, o, options...) })
		},
		Patch: func(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, options ...client.PatchOption) error {
			return write("patch", o, func() error { return c.Patch(ctx, o, patch, options...) })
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
	all := objects{}
	for _, kind := range index.Kinds {
		if kind.MetadataOnly() {
			continue
		}
		list, err := scheme.New(kind.GroupVersion().WithKind(kind.Kind + "List"))
		h.must(err)
		h.must(h.List(h.t.Context(), list.(client.ObjectList)))
		h.must(meta.EachListItem(list, func(o runtime.Object) error {
			all[kind.Kind] = append(all[kind.Kind], o.(metav1.Object))
			return nil
		}))
	}
	for _, set := range index.All[*argocd.ApplicationSet](all) {
		set.Spec = h.setSpec
	}
	return all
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
