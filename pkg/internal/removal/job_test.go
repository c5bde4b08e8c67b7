package removal_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/appset"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// bench is one job on a fake hub, for a test to call a method's steps on. It implements removal.Timer.
type bench struct {
	*testing.T
	client.Client
	job *removal.Job
	now time.Time
}

func newBench(t *testing.T, caseName string) *bench {
	saved, err := snapshot.ReadHub(t.Context(), snapshot.Path("../../../test/cases/"+caseName+"/hub.yaml"), index.Workloads)
	b := &bench{T: t, now: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)}
	b.must(err)
	builder := fake.NewClientBuilder().WithScheme(hub.Scheme()).WithStatusSubresource(&ocm.Decision{})
	for _, kind := range index.Kinds {
		for _, o := range saved.Find(kind.Blank, "") {
			builder = builder.WithObjects(o.(client.Object))
		}
	}
	b.Client = builder.Build()
	workloads, _ := orphans.Derive(saved.View(), index.All[*ramen.DRPC](saved)[0])
	facts := orphans.Gather(saved.View(), workloads[0])
	facts.Cleanup = "cleanup"
	cleanup := &v1alpha1.FailoverCleanup{ObjectMeta: metav1.ObjectMeta{Namespace: facts.Namespace, Name: facts.Cleanup, UID: "cleanup"}, Spec: facts.CleanupSpec()}
	cleanup.Status.Phase, cleanup.Status.PhaseSince = v1alpha1.PhasePreviewing, &metav1.MicroTime{Time: b.now}
	b.job = &removal.Job{
		Key: client.ObjectKeyFromObject(cleanup), Cleanup: cleanup, Facts: &facts, View: saved.View(),
		Timer: b, Deadlines: removal.DefaultDeadlines(), Memory: &removal.Memory{},
	}
	return b
}

func (b *bench) hub() removal.Hub { return removal.Hub{Client: b.Client, Live: b.Client} }

func (b *bench) Now() time.Time { return b.now }

func (b *bench) Await(since time.Time, limit time.Duration) bool { return b.now.Sub(since) >= limit }

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// application reads the old Application, and brings the job's facts up to date with it.
func (b *bench) application() *argocd.Application {
	app, err := hub.Fetch[argocd.Application](b.Context(), b.Client, b.job.Key.Namespace, "shop-east")
	b.must(err)
	appset.Of(b.job.Facts.Workload).OldApplication = app
	return app
}

func (b *bench) editApplication(change func(*argocd.Application)) {
	app := b.application()
	change(app)
	b.must(b.Update(b.Context(), app))
	b.application()
}

// decisions reads them, and brings the job's facts up to date.
func (b *bench) decisions() (ours, ramens []*ocm.Decision) {
	b.job.Facts.Decisions = nil
	for _, name := range []string{"shop-placement-decision-1", "shop-placement-decision-2"} {
		decision, err := hub.Fetch[ocm.Decision](b.Context(), b.Client, b.job.Key.Namespace, name)
		if b.must(err); decision != nil {
			b.job.Facts.Decisions = append(b.job.Facts.Decisions, decision)
		}
	}
	return b.job.Facts.SplitDecisions(b.job.Key.Name)
}

func (b *bench) expectStage(method removal.Method, want removal.Stage) {
	b.Helper()
	if got := method.Stage(b.job); got != want {
		b.Fatalf("the stage is %d, not %d", got, want)
	}
}
