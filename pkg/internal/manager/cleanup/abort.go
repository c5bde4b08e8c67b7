package cleanup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

const (
	// takenBackAnnotation holds the time at which an abort took the Application back. An adoption wipes it.
	takenBackAnnotation = v1alpha1.GroupName + "/taken-back"
	// withdrawnAnnotation holds the time at which an abort then withdrew our decision.
	withdrawnAnnotation = v1alpha1.GroupName + "/decision-withdrawn"
	// settleTime lets a patch land that the ApplicationSet controller made from its cache.
	settleTime = 500 * time.Millisecond
	// refusalTimeout ends the wait for an ApplicationSet controller that is down, or fails for another reason first.
	refusalTimeout = 10 * time.Second
)

// abort withdraws our decision once that can no longer delete. The ApplicationSet controller patches with no lock,
// so an adoption can land after we took the Application back. Only its own refusal shows that it has seen us.
func (u undoer) abort(ctx context.Context, decision *ocm.Decision) error {
	if len(decision.Status.Decisions) == 0 {
		return deleteDecisions(ctx, u.writer, []*ocm.Decision{decision})
	}
	u.key.Name, u.set = decision.Annotations[applicationAnnotation], decision.Annotations[setAnnotation]
	u.cluster = decision.Status.Decisions[0].ClusterName
	if u.owner.UID == "" {
		// The FailoverCleanup is gone, and the Application needs a controller that outlasts our decision.
		var namespace corev1.Namespace
		if err := u.reader.Get(ctx, client.ObjectKey{Name: u.key.Namespace}, &namespace); err != nil {
			return err
		}
		u.owner = metav1.OwnerReference{APIVersion: "v1", Kind: "Namespace", Name: namespace.Name, UID: namespace.UID, Controller: ptr.To(true)}
	}
	// The set is read first: the Application must be seen unchanged after the refusal.
	set, err := fetch[argocd.ApplicationSet](ctx, u.reader, u.key.Namespace, u.set)
	if err != nil {
		return err
	}
	app, err := fetch[argocd.Application](ctx, u.reader, u.key.Namespace, u.key.Name)
	if err != nil {
		return err
	}
	switch {
	case u.key.Name == "", app != nil && !judge.Owns(u.cleanup, app) && argocd.ControllingSet(app) != u.set && metav1.GetControllerOf(app) != nil:
		// The ApplicationSet cannot take or delete what another controls.
	case app != nil && app.DeletionTimestamp != nil:
		return cmp.Or(u.stop(ctx, app), errNotYet)
	case !isTakenBack(app):
		if err := u.takeBack(ctx, app); err != nil || set == nil {
			return cmp.Or(err, errNotYet)
		}
		return cmp.Or(hub.Refresh(ctx, u.writer, set), errNotYet)
	case set != nil && (since(app, takenBackAnnotation) < settleTime || !set.RefusedAsOwned(app.Name) && since(app, takenBackAnnotation) < refusalTimeout):
		return fmt.Errorf("%w: waiting for the ApplicationSet to refuse the Application", errNotYet)
	case set != nil:
		return u.withdraw(ctx, decision, set, app)
	}
	return deleteDecisions(ctx, u.writer, []*ocm.Decision{decision})
}

// withdraw deletes our decision, and notes when, for awaitLaterPass.
func (u undoer) withdraw(ctx context.Context, decision *ocm.Decision, owner *argocd.ApplicationSet, app *argocd.Application) error {
	if since(app, withdrawnAnnotation) > refusalTimeout/2 {
		annotations := maps.Clone(app.Annotations)
		annotations[withdrawnAnnotation] = time.Now().UTC().Format(time.RFC3339Nano)
		if err := u.edit(ctx, app, set("/metadata/annotations", annotations)); err != nil {
			return err
		}
	}
	if err := deleteDecisions(ctx, u.writer, []*ocm.Decision{decision}); err != nil {
		return err
	}
	return u.refreshIfDecided(ctx, owner)
}

// awaitLaterPass keeps the name taken until the ApplicationSet has run a pass without our decision. A pass that
// read the decision before it went would otherwise make the Application anew, and the next would delete it with a cascade.
func (u undoer) awaitLaterPass(ctx context.Context, app *argocd.Application) error {
	if since(app, withdrawnAnnotation) > refusalTimeout {
		return nil
	}
	set, err := fetch[argocd.ApplicationSet](ctx, u.reader, u.key.Namespace, u.set)
	if err != nil || set != nil && !set.RefusedAsOwned(app.Name) {
		return err
	}
	if set != nil {
		decisions, err := u.decisionsOf(ctx, set)
		if err != nil || ocm.Chosen(u.cluster, decisions) {
			return err
		}
	}
	return fmt.Errorf("%w: waiting for a pass of the ApplicationSet without our decision", errNotYet)
}

// takeBack also fills the name when there is no Application, or the ApplicationSet would make one that syncs and cascades.
func (u undoer) takeBack(ctx context.Context, app *argocd.Application) error {
	spec := argocd.EmptySpec("default", argocd.Destination{Name: u.cluster}, &argocd.Application{})
	if app != nil {
		spec = argocd.EmptySpec(app.Spec.Project, app.Spec.Destination, app)
	}
	return u.take(ctx, app, spec, map[string]string{takenBackAnnotation: time.Now().UTC().Format(time.RFC3339Nano)})
}

// isTakenBack reports whether the Application is just as takeBack left it.
func isTakenBack(app *argocd.Application) bool {
	return app != nil && app.Annotations[takenBackAnnotation] != "" && isHarmless(app)
}

func isHarmless(app *argocd.Application) bool {
	return len(app.Finalizers) == 0 && app.IsEmpty() && app.Operation == nil && argocd.ControllingSet(app) == ""
}

func isBeingUndone(app *argocd.Application) bool {
	return app.DeletionTimestamp != nil || app.Annotations[takenBackAnnotation] != ""
}

// since gives the age of the time in an annotation, which is very great if there is none.
func since(app *argocd.Application, annotation string) time.Duration {
	at, _ := time.Parse(time.RFC3339Nano, app.Annotations[annotation])
	return time.Since(at)
}
