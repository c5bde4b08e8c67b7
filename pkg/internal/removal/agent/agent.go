// Package agent is method Agent: the manager writes an order into the old cluster's inventory, lends the agent the
// right to delete just what that names, and the agent deletes.
package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
)

// orderLife is how long an order holds unless it is renewed, so how long an agent acts on it without a hub.
const orderLife = time.Minute

// Method implements removal.Method.
type Method struct{ removal.Hub }

// Traits implements removal.Method.
func (Method) Traits() removal.Traits {
	return removal.Traits{Name: v1alpha1.MethodAgent, ByAgent: true}
}

// Serves implements removal.Method.
func (Method) Serves(name v1alpha1.WorkloadKind) bool { return kind.DeletionOf(name) != nil }

// Preview implements removal.Method. The inventory has both witnesses' lists.
func (Method) Preview(context.Context, *removal.Job) error { return nil }

// Listing implements removal.Method.
func (Method) Listing(*removal.Job) *lists.List { return lists.OfTool(nil, nil) }

// Prepare implements removal.Method. The right is lent only with the order.
func (Method) Prepare(context.Context, *removal.Job) error { return nil }

func inventoryOf(job *removal.Job) *v1alpha1.WorkloadInventory {
	return job.View.Inventory(job.Cleanup.Spec.Cluster, job.Cleanup)
}

// answerTo gives the agent's word on the inventory's present order.
func answerTo(inventory *v1alpha1.WorkloadInventory) v1alpha1.OrderStatus {
	if status := inventory.Status.Order; status != nil && status.ID == inventory.Spec.Order.ID {
		return *status
	}
	return v1alpha1.OrderStatus{State: v1alpha1.OrderPending}
}

// Stage implements removal.Method.
func (Method) Stage(job *removal.Job) removal.Stage {
	inventory := inventoryOf(job)
	switch {
	case inventory == nil || inventory.Spec.Order != nil && inventory.Spec.Order.Stop:
		return removal.Interrupted
	case inventory.Spec.Order == nil && job.Cleanup.Status.DeletionStartedAt != nil:
		// The order is taken away once it has been carried out.
		return removal.Finished
	case inventory.Spec.Order == nil:
		return removal.Prepared
	}
	return map[v1alpha1.OrderState]removal.Stage{
		v1alpha1.OrderPending: removal.Committed, v1alpha1.OrderStarted: removal.UnderWay,
		v1alpha1.OrderDone: removal.Finished, v1alpha1.OrderStopped: removal.Refused,
	}[answerTo(inventory).State]
}

// Commit implements removal.Method.
func (m Method) Commit(ctx context.Context, job *removal.Job, permit *judge.Permit) error {
	inventory := inventoryOf(job)
	order := &v1alpha1.Order{
		ID: strconv.FormatInt(job.Cleanup.Status.Probe, 10), Targets: kind.DeletionOf(job.Facts.Question.Kind).Targets(job.Facts, permit.Plan()), Judged: permit.Plan().UIDs(),
		Deadline: metav1.NewTime(job.Now().Add(orderLife)), GroupGone: permit.Approves(judge.VolumeGroupGone),
	}
	if err := Check(job.Facts.Question, order); err != nil {
		return err
	}
	return m.write(ctx, inventory, order)
}

// write holds only for the inventory that was read, so an order rests on the very answer that was judged.
func (m Method) write(ctx context.Context, inventory *v1alpha1.WorkloadInventory, order *v1alpha1.Order) error {
	changed := inventory.DeepCopy()
	changed.Spec.Order = order
	if err := m.Client.Patch(ctx, changed, client.MergeFromWithOptions(inventory, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("writing the order for the agent on %s: %w", inventory.Namespace, err)
	}
	return nil
}

// Progress implements removal.Method. It renews the order, which is how the verdict stays in force.
func (m Method) Progress(ctx context.Context, job *removal.Job) (string, error) {
	inventory := inventoryOf(job)
	if inventory.Spec.Order == nil {
		return "", nil
	}
	order, answer := inventory.Spec.Order.DeepCopy(), answerTo(inventory)
	who, said := "the agent on "+inventory.Namespace, phrase.Clip(answer.Message, 700)
	switch {
	case answer.State == v1alpha1.OrderStopped:
		return "", fmt.Errorf("%s stopped: %s", who, said)
	case answer.State == v1alpha1.OrderDone:
		return "", nil
	case !job.Now().Before(order.Deadline.Add(-orderLife / 2)):
		order.Deadline = metav1.NewTime(job.Now().Add(orderLife))
		return "", m.write(ctx, inventory, order)
	case answer.State == v1alpha1.OrderPending:
		return "", removal.NotYet(fmt.Sprintf("%s to begin (%s); see ManifestWork %s/%s", who, cmp.Or(said, "it is silent"), inventory.Namespace, v1alpha1.GrantName))
	}
	job.Await(order.Deadline.Add(-orderLife), orderLife/2)
	return strings.TrimSpace("The deletion by " + who + " has not ended. " + said), nil
}

// mayHaveOrder spares Undo a read of each inventory that this method never writes to.
func mayHaveOrder(inventory *v1alpha1.WorkloadInventory) bool {
	return !inventory.Spec.Live && kind.DeletionOf(inventory.Spec.Kind) != nil
}

// InPlace implements removal.Method. An order that was carried out lends no right, and goes with its inventory.
func (Method) InPlace(job *removal.Job) bool {
	return slices.ContainsFunc(job.View.Inventories(job.Key), func(i *v1alpha1.WorkloadInventory) bool {
		return i.Spec.Order != nil && answerTo(i).State != v1alpha1.OrderDone
	})
}

// Undo implements removal.Method. The order, and so the right, stays until the agent has stopped or the order has lapsed.
func (m Method) Undo(ctx context.Context, job *removal.Job) error {
	for _, known := range job.View.Inventories(job.Key) {
		if !mayHaveOrder(known) {
			continue
		}
		inventory, err := hub.Fetch[v1alpha1.WorkloadInventory](ctx, m.Live, known.Namespace, known.Name)
		if err != nil || inventory == nil || inventory.Spec.Order == nil {
			return err
		}
		order, state := inventory.Spec.Order.DeepCopy(), answerTo(inventory).State
		if state == v1alpha1.OrderDone || state == v1alpha1.OrderStopped || order.Stop && job.Now().After(order.Deadline.Time) {
			return m.write(ctx, inventory, nil)
		}
		if !order.Stop {
			order.Stop = true
			err = m.write(ctx, inventory, order)
		}
		return cmp.Or(err, removal.NotYet("the agent on "+inventory.Namespace+" to stop deleting"))
	}
	return nil
}
