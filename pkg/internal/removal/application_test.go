package removal_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/application"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

var deployment = kube.Ref{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "shop"}

func previewed(t *testing.T) (*bench, application.Method) {
	b := newBench(t, "runbook")
	method := application.Method{Hub: b.hub()}
	b.must(method.Preview(t.Context(), b.job))
	b.application()
	return b, method
}

func comparedAs(status string) func(*argocd.Application) {
	return func(app *argocd.Application) {
		app.Status.Sync.Status, app.Status.Sync.ComparedTo.Sources = status, app.Spec.Sources
		app.Status.Resources = []argocd.ResourceStatus{{Ref: deployment}}
	}
}

func TestAPreviewIsHarmlessAndListsOnlyOnceArgoCDHasCompared(t *testing.T) {
	b, method := previewed(t)
	if app := b.application(); !application.IsHarmless(app) || app.Spec.Destination.Name != "east" || method.Listing(b.job) != nil {
		t.Fatalf("the preview is %+v, and lists %+v", app, method.Listing(b.job))
	}
	b.editApplication(comparedAs("OutOfSync"))
	if listing := method.Listing(b.job); listing == nil || !slices.Equal(listing.Refs(), []kube.Ref{deployment}) {
		t.Errorf("it lists %+v", listing)
	}
}

func TestAPreviewThatWasGivenTheCascadeFinalizerIsDisarmed(t *testing.T) {
	b, method := previewed(t)
	b.editApplication(func(app *argocd.Application) { app.Finalizers = []string{argocd.CascadeFinalizer} })
	err := method.Preview(t.Context(), b.job)
	if app := b.application(); err == nil || !strings.Contains(err.Error(), "webhook") || app.Spec.Destination != argocd.Nowhere {
		t.Errorf("it gave %v, and points to %+v", err, app.Spec.Destination)
	}
}

func TestAPreviewTakesNoApplicationOfAnothers(t *testing.T) {
	b, method := previewed(t)
	b.editApplication(func(app *argocd.Application) { app.OwnerReferences[0].Name = "another" })
	before := b.application().ResourceVersion
	if err := method.Preview(t.Context(), b.job); !errors.Is(err, removal.ErrNotYet) {
		t.Errorf("the preview gave %v", err)
	}
	if b.must(method.Undo(t.Context(), b.job)); b.application() == nil || b.application().ResourceVersion != before {
		t.Error("the Application was changed")
	}
}

func TestUndoEndsTheCascadeThatCommitBegan(t *testing.T) {
	b, method := previewed(t)
	b.expectStage(method, removal.Prepared)
	b.must(method.Commit(t.Context(), b.job, nil))
	if app := b.application(); app.DeletionTimestamp == nil || !argocd.Cascades(app.Finalizers) {
		t.Fatalf("no cascade began: %+v", app)
	}
	b.expectStage(method, removal.UnderWay)
	if b.must(method.Undo(t.Context(), b.job)); b.application() != nil {
		t.Error("the Application keeps its finalizer")
	}
}

func TestNoCascadeBeginsOnAnApplicationThatHasChangedSinceItWasJudged(t *testing.T) {
	b, method := previewed(t)
	judged := b.application().DeepCopy()
	b.editApplication(comparedAs("OutOfSync"))
	*b.application() = *judged
	if err := method.Commit(t.Context(), b.job, nil); err == nil || !application.IsHarmless(b.application()) {
		t.Errorf("the commit gave %v", err)
	}
}

func TestOnlyTheDeleteConfirmThatWasApprovedIsConfirmed(t *testing.T) {
	secret := kube.Ref{Kind: "Secret", Namespace: "shop", Name: "key"}
	for _, late := range []bool{false, true} {
		b, method := previewed(t)
		status := &b.job.Cleanup.Status
		status.Preview = &v1alpha1.Preview{Confirm: []kube.Ref{deployment}}
		status.History = []v1alpha1.Record{{Objects: []v1alpha1.RecordedObject{{Resource: deployment}, {Resource: secret}}}}
		b.must(method.Commit(t.Context(), b.job, nil))
		b.editApplication(func(app *argocd.Application) {
			app.Status.Resources = []argocd.ResourceStatus{{Ref: deployment, RequiresDeletionConfirmation: true}, {Ref: secret, RequiresDeletionConfirmation: late}}
		})
		waitsFor, err := method.Progress(t.Context(), b.job)
		if _, confirmed := b.application().Annotations[argocd.DeletionApprovedAnnotation]; err != nil || confirmed == late || strings.Contains(waitsFor, "shop/key") != late {
			t.Errorf("with a late mark %t, it confirms %t, and says %q, %v", late, confirmed, waitsFor, err)
		}
	}
}
