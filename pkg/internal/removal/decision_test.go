package removal_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/application"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/decision"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// comparing has the preview compared with the live source.
func comparing(t *testing.T) (*bench, decision.Method) {
	b, byApplication := previewed(t)
	method := decision.Method{Method: byApplication, Withdrawn: func(*removal.Job) {}}
	b.job.Cleanup.Status.Phase, b.job.Cleanup.Status.Preview = v1alpha1.PhaseAdopting, &v1alpha1.Preview{Resources: []kube.Ref{deployment}}
	b.expectStage(method, removal.Unprepared)
	b.must(method.Prepare(t.Context(), b.job))
	b.application()
	return b, method
}

func TestNoDecisionIsMadeWhereAdoptionWouldSync(t *testing.T) {
	for why, happen := range map[string]func(*bench){
		"not Synced": func(b *bench) { b.editApplication(comparedAs("OutOfSync")) },
		"start a sync": func(b *bench) {
			b.editApplication(comparedAs("Synced"))
			b.job.Cleanup.Status.Preview.Resources = nil
		},
		"could not compare": func(b *bench) { b.now = b.now.Add(b.job.Deadlines.Comparison) },
	} {
		b, method := comparing(t)
		happen(b)
		var unfit removal.UnfitError
		err := method.Prepare(t.Context(), b.job)
		if ours, _ := b.decisions(); !errors.As(err, &unfit) || !strings.Contains(unfit.Why, why) || len(ours) > 0 {
			t.Errorf("want %q, got %v and %d decisions", why, err, len(ours))
		}
	}
}

func decided(t *testing.T) (*bench, decision.Method) {
	b, method := comparing(t)
	b.editApplication(comparedAs("Synced"))
	b.must(method.Prepare(t.Context(), b.job))
	b.application()
	b.decisions()
	return b, method
}

func TestRamensDecisionIsHeldForJustAsLongAsOursExists(t *testing.T) {
	b, method := decided(t)
	ours, ramens := b.decisions()
	if !ocm.Chosen("east", ours) || len(ours[0].OwnerReferences) > 0 || len(index.Holders(ramens[0])) != 1 {
		t.Fatalf("ours is %+v, and Ramen's has the finalizers %v", ours, ramens[0].Finalizers)
	}
	b.must(method.Commit(t.Context(), b.job, nil))
	if ours, ramens = b.decisions(); len(ours) > 0 || len(ramens[0].Finalizers) > 0 {
		t.Errorf("%d of ours are left, and Ramen's has the finalizers %v", len(ours), ramens[0].Finalizers)
	}
}

func TestAnAbortWithdrawsOurDecisionOnlyAfterItsTimeout(t *testing.T) {
	b, method := decided(t)
	b.editApplication(func(app *argocd.Application) { app.Finalizers = []string{argocd.CascadeFinalizer} })
	for range 2 {
		err := method.Undo(t.Context(), b.job)
		if ours, _ := b.decisions(); !errors.Is(err, removal.ErrNotYet) || len(ours) != 1 || !application.IsTakenBack(b.application()) {
			t.Fatalf("it gave %v, with %d decisions and %+v", err, len(ours), b.application())
		}
		b.now = b.now.Add(b.job.Deadlines.Abort / 2)
	}
	b.must(method.Undo(t.Context(), b.job))
	if ours, _ := b.decisions(); len(ours) > 0 || b.application() == nil {
		t.Errorf("%d decisions are left, or the name is free", len(ours))
	}
}
