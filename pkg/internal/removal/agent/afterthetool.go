package agent

import (
	"context"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// AfterTheTool is a method whose tool deletes, followed by an order for the listed PVCs that the tool leaves.
type AfterTheTool struct {
	removal.Method
	Agent Method
}

// Stage implements removal.Method.
func (m AfterTheTool) Stage(job *removal.Job) removal.Stage {
	tool := m.Method.Stage(job)
	if tool != removal.UnderWay && tool != removal.Finished {
		return tool
	}
	if inventory := inventoryOf(job); inventory == nil || inventory.Spec.Order == nil {
		if len(leftByTheTool(job)) > 0 {
			return removal.UnderWay
		}
		return tool
	}
	switch agent := m.Agent.Stage(job); agent {
	case removal.Finished:
		return tool
	case removal.Committed:
		return removal.UnderWay
	default:
		return agent
	}
}

// leftByTheTool gives the PVCs of the record that are still as they were judged, and that no tool will delete.
func leftByTheTool(job *removal.Job) (targets []v1alpha1.Target) {
	if job.Cleanup.Status.Phase != v1alpha1.PhaseDeleting {
		return nil
	}
	recorded := sets.New[types.UID]()
	for _, o := range job.Record().Objects {
		recorded.Insert(o.UID)
	}
	for _, pvc := range job.Facts.OldCopy.With(v1alpha1.MarkLeft) {
		if recorded.Has(pvc.UID) && !pvc.Has(v1alpha1.MarkKept) && !pvc.Has(v1alpha1.MarkTerminating) {
			targets = append(targets, v1alpha1.Target{Resource: pvc.Resource, UID: pvc.UID})
		}
	}
	return targets
}

// Progress implements removal.Method.
func (m AfterTheTool) Progress(ctx context.Context, job *removal.Job) (string, error) {
	waitsFor, err := m.Method.Progress(ctx, job)
	inventory := inventoryOf(job)
	if tool := m.Method.Stage(job); err != nil || inventory == nil || tool != removal.UnderWay && tool != removal.Finished {
		return waitsFor, err
	}
	if inventory.Spec.Order != nil {
		more, err := m.Agent.Progress(ctx, job)
		return strings.TrimSpace(waitsFor + " " + more), err
	}
	targets := leftByTheTool(job)
	if len(targets) == 0 || m.Method.Stage(job) != removal.Finished && !lists.ToolHasFinished(job.Facts.OldCopy.Inventory) {
		return waitsFor, nil
	}
	return waitsFor, m.Agent.give(ctx, job, followUp(job, targets))
}

// followUp rests on the verdict that allowed the tool's deletion, for which the VRG was there or its absence approved.
func followUp(job *removal.Job, targets []v1alpha1.Target) *v1alpha1.Order {
	order := &v1alpha1.Order{
		ID: strconv.FormatInt(job.Cleanup.Status.Probe, 10), Targets: targets, Deadline: metav1.NewTime(job.Now().Add(orderLife)),
		GroupGone: true, FinalSync: job.Facts.StartsAtFinalSync(),
	}
	approved := kube.Set(ptr.Deref(job.Cleanup.Status.Preview, v1alpha1.Preview{}).Confirm)
	for _, target := range targets {
		if order.Judged = append(order.Judged, target.UID); approved[target.Resource] {
			order.Confirmed = append(order.Confirmed, target.UID)
		}
	}
	return order
}
