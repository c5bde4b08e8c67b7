package hasten

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clocktesting "k8s.io/utils/clock/testing"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

const vrgKey = "shop/shop-drpc"

var scheme = hub.Scheme()

// fleet is a hub in the middle of a move from east to west. It implements hub.Store.
type fleet struct {
	t *testing.T
	Options
	// cached and fresh are the hub's objects, as YAML. With no fresh the cache is current.
	cached, fresh string
	// atOld is the reason of the word of east's agent, and empty if that is silent.
	atOld          string
	inWork, inView *ramen.VRG
	inHomesWork    *ramen.VRG
	leaseAge       time.Duration

	clock *clocktesting.FakePassiveClock
	// patches counts the writes by kind.
	patches map[string]int
	api     client.Client
	read    map[string]hub.Reading
}

const oldApplication = `
---
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop-east, namespace: openshift-gitops, finalizers: [resources-finalizer.argocd.argoproj.io],
  ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, controller: true, name: shop, uid: c6cbcd55-85f3-586b-a779-56b0875964c0}]},
 spec: {project: default, destination: {server: 'https://api.east.example.com:6443', namespace: shop}}}
---
{apiVersion: cleanup.open-cluster-management.io/v1alpha1, kind: WorkloadMove, metadata: {name: move, namespace: openshift-gitops},
 spec: {drPlacementControl: shop-drpc, action: Failover, from: east, to: west, sequence: 1}, status: {phase: Moving}}
`

// failingOver has a decision that names just west, and an old VRG that is secondary under a running pod.
func failingOver(t *testing.T) *fleet {
	text, err := os.ReadFile("../../../../test/cases/runbook/hub.yaml")
	if err != nil {
		t.Fatal(err)
	}
	f := &fleet{
		t: t, Options: Options{Refresh: true}, cached: string(text) + oldApplication, atOld: "Running,VRG:Secondary", inWork: vrg(ramenv1.Secondary),
		clock: clocktesting.NewFakePassiveClock(time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)), patches: map[string]int{}, read: map[string]hub.Reading{},
	}
	f.edit("  name: shop-placement-decision-1\n", "  name: shop-placement-decision-1\n  resourceVersion: '1'\n")
	return f
}

// relocating has an empty decision, and a work that asks for the final sync.
func relocating(t *testing.T) *fleet {
	f := failingOver(t)
	f.edit("action: Failover", "action: Relocate", "preferredCluster: east", "preferredCluster: west", "phase: FailedOver", "phase: Relocating",
		"progression: Cleaning Up", "progression: RunningFinalSync", decided, "decisions: []", "controller: true, name: shop, uid: c6cbcd55-85f3-586b-a779-56b0875964c0}\n", "name: none, uid: none}\n")
	f.atOld, f.inWork = "Running,VRG:Primary", vrg(ramenv1.Primary)
	f.inWork.Spec.RunFinalSync = true
	return f
}

const decided = "decisions:\n  - {clusterName: west, reason: west}"

func vrg(state ramenv1.ReplicationState) *ramen.VRG {
	return &ramen.VRG{TypeMeta: metav1.TypeMeta{Kind: ramen.VRGKind.Kind}, Spec: ramenv1.VolumeReplicationGroupSpec{ReplicationState: state}}
}

func (f *fleet) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// edit takes pairs of old and new text.
func (f *fleet) edit(pairs ...string) {
	f.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(f.cached, pair[0]) {
			f.t.Fatalf("the hub has no %q", pair[0])
		}
		f.cached = strings.ReplaceAll(f.cached, pair[0], pair[1])
	}
}

func (f *fleet) annotateDRPC(key, value string) {
	f.edit("annotations: {drplacementcontrol", fmt.Sprintf("annotations: {%s: %q, drplacementcontrol", key, value))
}

func (f *fleet) Cached(context.Context) hub.Reading { return f.reading(f.cached) }

func (f *fleet) Fresh(ctx context.Context, _ func(hub.Reading)) hub.Reading {
	if f.fresh == "" {
		return f.Cached(ctx)
	}
	return f.reading(f.fresh)
}

func (f *fleet) reading(objects string) hub.Reading {
	if f.atOld != "" {
		id := workload.MoveID(&v1alpha1.WorkloadMove{ObjectMeta: metav1.ObjectMeta{Namespace: "openshift-gitops", Name: "move"}})
		objects += fmt.Sprintf(`
---
{apiVersion: addon.open-cluster-management.io/v1alpha1, kind: ManagedClusterAddOn, metadata: {name: failover-cleanup, namespace: east},
 status: {conditions: [{type: moving.%s/%s, status: 'True', reason: %q}]}}`, v1alpha1.GroupName, id, f.atOld)
	}
	if _, known := f.read[objects]; !known {
		saved, err := snapshot.ReadHub(f.t.Context(), snapshot.Stream{In: strings.NewReader(objects)}, index.Workloads|index.AddOns|index.Cleanups|index.Moves)
		f.must(err)
		f.read[objects] = hub.Reading{View: saved.View(), Err: func() error { return nil }}
	}
	return f.read[objects]
}

// uncached gives the objects that the manager reads from the API server.
func (f *fleet) uncached() []client.Object {
	objects := []client.Object{&coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: "east", Name: ocm.ClusterLease},
		Spec:       coordinationv1.LeaseSpec{RenewTime: &metav1.MicroTime{Time: f.clock.Now().Add(-f.leaseAge)}},
	}}
	for cluster, carried := range map[string]*ramen.VRG{"east": f.inWork, "west": f.inHomesWork} {
		if carried == nil {
			continue
		}
		raw, err := json.Marshal(carried)
		f.must(err)
		work := &ocm.Work{ObjectMeta: metav1.ObjectMeta{Namespace: cluster, Name: ramen.WorkOf(vrgKey)}}
		work.Spec.Workload.Manifests = []workv1.Manifest{{RawExtension: runtime.RawExtension{Raw: raw}}}
		objects = append(objects, work)
	}
	if f.inView != nil {
		result, err := runtime.DefaultUnstructuredConverter.ToUnstructured(f.inView)
		view := &unstructured.Unstructured{}
		view.SetGroupVersionKind(ocm.ViewKind)
		view.SetNamespace("east")
		view.SetName(ramen.ViewOf(vrgKey))
		f.must(err)
		f.must(unstructured.SetNestedMap(view.Object, result, "status", "result"))
		objects = append(objects, view)
	}
	return objects
}

// rest reconciles for a span, whenever the reconciler asks to.
func (f *fleet) rest(span time.Duration) *fleet {
	f.t.Helper()
	f.api = fake.NewClientBuilder().WithScheme(scheme).WithObjects(f.uncached()...).WithInterceptorFuncs(interceptor.Funcs{
		Patch: func(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, _ ...client.PatchOption) error {
			kind, err := c.GroupVersionKindFor(o)
			if f.patches[kind.Kind]++; kind.Kind == "ManifestWork" {
				return c.Patch(ctx, o, patch)
			}
			return err
		},
	}).Build()
	r := &reconciler{Options: f.Options, client: f.api, store: f, live: f.api, clock: f.clock}
	for end := f.clock.Now().Add(span); f.clock.Now().Before(end); {
		result, err := r.Reconcile(f.t.Context(), hub.RequestFor("openshift-gitops/shop-drpc"))
		if f.must(err); result.RequeueAfter == 0 {
			break
		}
		f.clock.SetTime(f.clock.Now().Add(result.RequeueAfter))
	}
	return f
}
