package orders

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/cache"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// deleteDue sends the deletes that are due, for as long as the pass has time.
func (e *Executor) deleteDue(ctx context.Context, seen clusterView, j *job, spot *kind.Spot, until time.Time) error {
	q := j.terms.Load().question
	if passed, err := e.rehearse(ctx, seen, j, spot, until); !passed {
		return err
	}
	steps, waitsFor := kind.DeletionOf(q.Kind).Steps(spot)
	// The VRG goes last, since it alone shows that the PVCs may go.
	if vrg := targetVRG(spot); vrg != nil && len(kind.DeleteEach(spot.Left)) == 0 {
		steps = kind.DeleteEach([]*cluster.Object{vrg})
	}
	vrgs := sets.New(q.VolumeGroup)
	for _, vrg := range vrgsOf(spot) {
		vrgs.Insert(vrg.Name)
	}
	for _, step := range steps {
		if j.sent.Has(step.Target.UID) {
			continue
		}
		if time.Now().After(until) {
			return nil
		}
		switch err := e.send(ctx, seen, j, step, sets.List(vrgs)); {
		case errors.Is(err, errOvertaken):
			e.Wake()
			return nil
		case err != nil:
			return fmt.Errorf("deleting %s: %w", step.Target.Ref, err)
		}
		j.sent.Insert(step.Target.UID)
		// The hub hears at once, since thousands of deletes take longer than it waits for a first word.
		e.tell(j, v1alpha1.OrderStarted, "")
		log.FromContext(ctx).WithName("audit").Info("Deleted by order", "application", q.Application, "object", step.Target.String(), "uid", step.Target.UID)
	}
	// An order that waits for a pod to go must not lapse as one that could not begin.
	if j.state() == v1alpha1.OrderStarted || waitsFor != "" {
		e.tell(j, v1alpha1.OrderStarted, waitsFor)
	}
	return nil
}

// rehearse sends each delete as a dry run before the first real one, so that admission leaves no copy half deleted.
func (e *Executor) rehearse(ctx context.Context, seen clusterView, j *job, spot *kind.Spot, until time.Time) (passed bool, err error) {
	if j.state() != v1alpha1.OrderPending {
		return true, nil
	}
	for _, target := range spot.Left {
		resource, served := seen.watches.ResourceOf(kube.KindOf(target.Ref))
		if !served || target.Terminating || j.rehearsed.Has(target.UID) {
			continue
		}
		if time.Now().After(until) {
			return false, nil
		}
		request, cancel := context.WithTimeout(ctx, requestTimeout)
		options := metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}, Preconditions: metav1.NewUIDPreconditions(string(target.UID))}
		err := e.clients.Metadata.Resource(resource).Namespace(target.Namespace).Delete(request, target.Name, options)
		cancel()
		switch {
		case isDeniedByAdmission(err):
			j.refused, j.stopping = true, cache.StableMessage(err)
			e.Wake()
			return false, nil
		case err != nil && !apierrors.IsNotFound(err) && !apierrors.IsBadRequest(err):
			// A bad request is a webhook's that takes no dry run.
			return false, fmt.Errorf("deleting %s: %w", target.Ref, err)
		}
		j.rehearsed.Insert(target.UID)
	}
	return true, nil
}

// isDeniedByAdmission goes by the API server's words for a webhook and for a policy, since each chooses its own status code.
func isDeniedByAdmission(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "denied the request") || strings.Contains(err.Error(), "denied request"))
}

var errOvertaken = errors.New("the order no longer holds")

// send checks the VRGs and the order before each of a step's requests.
func (e *Executor) send(ctx context.Context, seen clusterView, j *job, step kind.Step, vrgs []string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	check := func() error {
		err := seen.watches.ConfirmRoles(ctx, seen.view, vrgs, step.Target.Namespace)
		if t := j.terms.Load(); t.isTakenBack() || t.hasLapsed() {
			return errOvertaken
		}
		return err
	}
	if kind.Cascades(j.terms.Load().question.Kind, step.Target.Ref) {
		j.mayCascade = true
		if err := e.writeJournal(ctx); err != nil {
			return err
		}
	}
	resource, served := seen.watches.ResourceOf(kube.KindOf(step.Target.Ref))
	if !served {
		return errOvertaken
	}
	objects := e.clients.Metadata.Resource(resource).Namespace(step.Target.Namespace)
	if step.Patch != nil {
		if err := check(); err != nil {
			return err
		}
		if _, err := objects.Patch(ctx, step.Target.Name, types.MergePatchType, step.Patch, metav1.PatchOptions{}); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	options := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(step.Target.UID))}
	if step.Foreground {
		options.PropagationPolicy = ptr.To(metav1.DeletePropagationForeground)
	}
	if err := check(); err != nil {
		return err
	}
	return client.IgnoreNotFound(objects.Delete(ctx, step.Target.Name, options))
}

// stop ends an order, once its cascade is halted. All else that was deleted cannot be called back.
func (e *Executor) stop(ctx context.Context, j *job, t *terms) error {
	for _, target := range t.cascades() {
		if err := e.halt(ctx, kind.CascadeOf(t.question.Kind), target); err != nil {
			return fmt.Errorf("halting the deletion of %s, since %s: %w", target.Resource, j.stopping, err)
		}
	}
	log.FromContext(ctx).WithName("audit").Info("Stopped an order", "application", t.question.Application, "why", j.stopping)
	e.tell(j, v1alpha1.OrderStopped, j.stopping)
	return nil
}

// halt asks the API server whether the target is terminating, since the cache may not show our own delete yet.
func (e *Executor) halt(ctx context.Context, cascade kind.Cascade, target v1alpha1.Target) error {
	objects := e.clients.Metadata.Resource(cascade.TargetResource()).Namespace(target.Namespace)
	latest, err := e.clients.ReadMetadata(ctx, cascade.TargetResource(), target.Namespace, target.Name)
	if err != nil {
		// The right to get it is lent with the order, and so outlasts a lost right to list.
		latest, err = objects.Get(ctx, target.Name, metav1.GetOptions{})
	}
	if err == nil && latest != nil && latest.UID == target.UID && latest.DeletionTimestamp != nil {
		_, err = objects.Patch(ctx, target.Name, types.MergePatchType, []byte(cascade.HaltPatch(target.UID)), metav1.PatchOptions{})
	}
	return client.IgnoreNotFound(err)
}
