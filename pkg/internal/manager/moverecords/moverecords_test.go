package moverecords

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

const (
	drpc    = "openshift-gitops/shop-drpc"
	expiry  = 90 * 24 * time.Hour
	addOnAt = "\n---\n{apiVersion: addon.open-cluster-management.io/v1alpha1, kind: ManagedClusterAddOn, metadata: {name: failover-cleanup, namespace: east}}"
)

// failover is a hub on which Ramen is cleaning up after a failover from east to west. Only our own kinds can be written.
type failover struct {
	*reconciler
	t      *testing.T
	others string
	now    *clocktesting.FakePassiveClock
}

func newFailover(t *testing.T, options Options) *failover {
	text, err := os.ReadFile("../../../../test/cases/runbook/hub.yaml")
	f := &failover{t: t, others: string(text) + addOnAt, now: clocktesting.NewFakePassiveClock(time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC))}
	f.must(err)
	api := fake.NewClientBuilder().WithScheme(hub.Scheme()).WithStatusSubresource(&v1alpha1.WorkloadMove{}, &v1alpha1.KeepRequest{}).Build()
	options.Expiry = expiry
	f.reconciler = &reconciler{Options: options, client: api, live: api, read: f.reading, clock: f.now}
	return f
}

func (f *failover) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *failover) reading(ctx context.Context) hub.Reading {
	objects := f.others
	for _, list := range []client.ObjectList{&v1alpha1.WorkloadMoveList{}, &v1alpha1.KeepRequestList{}} {
		f.must(f.client.List(ctx, list))
		f.must(meta.EachListItem(list, func(o runtime.Object) error {
			kind, err := f.client.GroupVersionKindFor(o)
			f.must(err)
			o.GetObjectKind().SetGroupVersionKind(kind)
			data, err := json.Marshal(o)
			objects += "\n---\n" + string(data)
			return err
		}))
	}
	saved, err := snapshot.ReadHub(ctx, snapshot.Stream{In: strings.NewReader(objects)}, index.Workloads|index.AddOns|index.Moves|index.KeepRequests)
	return hub.Reading{View: saved.View(), Err: func() error { return err }}
}

// after lets time pass, reconciles more often than any step needs, and gives the records.
func (f *failover) after(span time.Duration) []*v1alpha1.WorkloadMove {
	f.t.Helper()
	f.now.SetTime(f.now.Now().Add(span))
	for range 4 {
		_, err := f.Reconcile(f.t.Context(), hub.RequestFor(drpc))
		f.must(err)
	}
	return f.reading(f.t.Context()).MovesOf(drpc)
}

func (f *failover) requests() []*v1alpha1.KeepRequest {
	return index.All[*v1alpha1.KeepRequest](f.reading(f.t.Context()))
}

func TestAMoveGetsOneRecordWhichIsNotWrittenWhileItRests(t *testing.T) {
	f := newFailover(t, Options{})
	first, later := f.after(0), f.after(time.Hour)
	if len(later) != 1 || later[0].Status.Phase != v1alpha1.MoveMoving || later[0].ResourceVersion != first[0].ResourceVersion {
		t.Errorf("the records went from %+v to %+v", first, later)
	}
	if open := later[0]; open.Spec.From != "east" || open.Spec.To != "west" || open.Labels[ocm.NoBackupLabel] == "" {
		t.Errorf("the open record is %+v", open)
	}
}

func TestARecordEndsWhenItsDRPCAsksForAnotherMoveAndThenGoesIntoBackups(t *testing.T) {
	f := newFailover(t, Options{})
	f.after(0)
	f.others = strings.Replace(f.others, "action: Failover", "action: Relocate", 1)
	records := f.after(time.Minute)
	if len(records) != 2 || records[1].Spec.Action != "Relocate" || records[1].Spec.Sequence != 2 {
		t.Fatalf("the records are %+v", records)
	}
	if ended := records[0]; ended.Spec.FinalStatus == nil || ended.Spec.FinalStatus.Phase != v1alpha1.MoveSuperseded || ended.Labels[ocm.NoBackupLabel] != "" {
		t.Errorf("the first record is %+v", ended)
	}
	if before, afterwards := f.after(expiry-time.Second), f.after(time.Second); len(before) != 2 || len(afterwards) != 1 || afterwards[0].Spec.Sequence != 2 {
		t.Errorf("before the expiry the records are %+v, and afterwards %+v", before, afterwards)
	}
}

func TestAFailoversSnapshotsAreAskedForUntilTheAnswerIsOnRecord(t *testing.T) {
	for _, off := range []Options{{}, {KeepData: time.Hour, ReportOnly: true}} {
		f := newFailover(t, off)
		if f.after(0); len(f.requests()) > 0 {
			t.Errorf("with %+v the agent was asked for %+v", off, f.requests()[0].Spec)
		}
	}
	f := newFailover(t, Options{KeepData: time.Hour})
	if f.after(time.Hour); len(f.requests()) != 1 || f.requests()[0].Namespace != "east" {
		t.Fatalf("the requests are %+v", f.requests())
	}
	request := f.requests()[0]
	request.Status.Done, request.Status.Volumes = true, []v1alpha1.KeptVolume{{PVC: "data", Result: v1alpha1.ResultKept}}
	f.must(f.client.Status().Update(t.Context(), request))
	if status := f.after(0)[0].Status; !status.VolumesSettled || len(status.Volumes) != 1 || len(f.requests()) > 0 {
		t.Errorf("the status is %+v, and the requests are %+v", status, f.requests())
	}
}
