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
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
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
	case inventory == nil || inventory.Spec.Order != nil && inventory.Spec.Order.Stop && !isDone(inventory):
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
	return m.give(ctx, job, newOrder(job, permit))
}

func (m Method) give(ctx context.Context, job *removal.Job, order *v1alpha1.Order) error {
	if err := Check(job.Facts.Question, order); err != nil {
		return err
	}
	return m.write(ctx, inventoryOf(job), order)
}

// newOrder carries the guards that the verdict saw. A permit shows that those were approved.
func newOrder(job *removal.Job, permit *judge.Permit) *v1alpha1.Order {
	facts, list := job.Facts, permit.Plan()
	order := &v1alpha1.Order{
		ID:        strconv.FormatInt(job.Cleanup.Status.Probe, 10),
		Targets:   kind.DeletionOf(facts.Question.Kind).Targets(facts, list),
		Judged:    list.UIDs(),
		Deadline:  metav1.NewTime(job.Now().Add(orderLife)),
		GroupGone: permit.Approves(judge.VolumeGroupGone),
		FinalSync: facts.StartsAtFinalSync(),
	}
	if deployer := facts.OldCopy.Deployer; deployer != nil {
		order.Guard, order.DeleteHooks = deployer.Guard, deployer.DeleteHooks
	}
	for _, o := range list.Delete {
		switch {
		case !o.Has(v1alpha1.MarkConfirm) && !o.Has(v1alpha1.MarkKept):
		case o.UID == "":
			order.ConfirmedNames = append(order.ConfirmedNames, o.Resource)
		default:
			order.Confirmed = append(order.Confirmed, o.UID)
		}
	}
	return order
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
	if withVRG := addAbandonedVRG(job, order, answer.State); withVRG != nil {
		return "", m.give(ctx, job, withVRG)
	}
	who, said := "the agent on "+inventory.Namespace, phrase.Clip(answer.Message, 700)
	switch {
	case answer.State == v1alpha1.OrderStopped && answer.Refused:
		return "", removal.RefusedError{Said: said}
	case answer.State == v1alpha1.OrderStopped && job.Cleanup.Status.DeletionStartedAt == nil && job.Now().After(order.Deadline.Time):
		return "", fmt.Errorf("%s stopped: %s; see ManifestWork %s/%s", who, said, inventory.Namespace, v1alpha1.GrantName)
	case answer.State == v1alpha1.OrderStopped:
		return "", fmt.Errorf("%s stopped: %s", who, said)
	case answer.State == v1alpha1.OrderDone:
		return "", nil
	case answer.State == v1alpha1.OrderPending:
		return awaitStart(job, inventory, said)
	case inventory.Status.OrderVersion < v1alpha1.OrderVersion:
		return "The order is not renewed until the manager has upgraded " + who + ", which is of an earlier release.", nil
	case !job.Now().Before(order.Deadline.Add(-orderLife / 2)):
		order.Deadline = metav1.NewTime(job.Now().Add(orderLife))
		return "", m.write(ctx, inventory, order)
	}
	job.Await(order.Deadline.Add(-orderLife), orderLife/2)
	return strings.TrimSpace("The deletion by " + who + " has not ended. " + said), nil
}

// addAbandonedVRG gives the order that also has the record's VRG, or nil if none is due. Ramen gives a VRG up only when
// the pods are gone, and so in the middle of a deletion.
func addAbandonedVRG(job *removal.Job, order *v1alpha1.Order, state v1alpha1.OrderState) *v1alpha1.Order {
	recorded := job.Record().Objects
	at := slices.IndexFunc(recorded, func(o v1alpha1.RecordedObject) bool { return ramen.IsVRG(o.Resource) })
	if at < 0 || order.Stop || job.Facts.AbandonedVRG() == nil {
		return nil
	}
	target := v1alpha1.Target{Resource: recorded[at].Resource, UID: recorded[at].UID}
	switch {
	case slices.Contains(order.Targets, target):
	case state == v1alpha1.OrderStarted:
		order.Targets = append(order.Targets, target)
		return order
	case state == v1alpha1.OrderDone:
		return &v1alpha1.Order{ID: order.ID + "-vrg", Targets: []v1alpha1.Target{target}, Deadline: metav1.NewTime(job.Now().Add(orderLife))}
	}
	return nil
}

// awaitStart neither renews an order that has not begun nor takes it back, but lets it lapse. Only the agent can tell
// which came first, and a stop that crossed its first delete would halt a sound deletion.
func awaitStart(job *removal.Job, inventory *v1alpha1.WorkloadInventory, said string) (waitsFor string, err error) {
	awaited := fmt.Sprintf("the agent on %s to begin (%s); see ManifestWork %[1]s/%[3]s", inventory.Namespace, cmp.Or(said, "it is silent"), v1alpha1.GrantName)
	if job.Await(inventory.Spec.Order.Deadline.Add(-orderLife), orderLife) {
		return "", removal.NotYet(awaited)
	}
	return "The manager waits for " + awaited + ".", nil
}

// mayHaveOrder spares Undo a read of each inventory that this method never writes to.
func mayHaveOrder(inventory *v1alpha1.WorkloadInventory) bool {
	return !inventory.Spec.Live && kind.DeletionOf(inventory.Spec.Kind) != nil
}

// InPlace implements removal.Method. An order that was carried out lends no right, and goes with its inventory.
func (Method) InPlace(job *removal.Job) bool {
	return slices.ContainsFunc(job.View.Inventories(job.Key), func(i *v1alpha1.WorkloadInventory) bool {
		return i.Spec.Order != nil && !isDone(i)
	})
}

// Undo implements removal.Method. The order, and so the right, stays until nothing more can come of it.
func (m Method) Undo(ctx context.Context, job *removal.Job) error {
	for _, known := range kube.Filter(job.View.Inventories(job.Key), mayHaveOrder) {
		if err := m.takeBack(ctx, job, known); err != nil {
			return err
		}
	}
	return nil
}

func (m Method) takeBack(ctx context.Context, job *removal.Job, known *v1alpha1.WorkloadInventory) error {
	inventory, err := hub.Fetch[v1alpha1.WorkloadInventory](ctx, m.Live, known.Namespace, known.Name)
	if err != nil || inventory == nil || inventory.Spec.Order == nil {
		return err
	}
	if isDone(inventory) && !isDone(known) && !job.Final {
		// To take it away unseen would leave a finished deletion unconfirmed.
		return removal.NotYet("the cache to show that the order was carried out")
	}
	if isSpent(job, inventory) {
		return m.write(ctx, inventory, nil)
	}
	if order := inventory.Spec.Order.DeepCopy(); !order.Stop {
		order.Stop = true
		err = m.write(ctx, inventory, order)
	}
	return cmp.Or(err, removal.NotYet("the agent on "+inventory.Namespace+" to stop deleting"+haltByHand(inventory)))
}

func isDone(inventory *v1alpha1.WorkloadInventory) bool {
	return inventory.Spec.Order != nil && answerTo(inventory).State == v1alpha1.OrderDone
}

// isSpent reports an order that may be taken away. A cascade knows no deadline, so its order stays however long the
// agent is away, unless the cluster itself is leaving the hub.
func isSpent(job *removal.Job, inventory *v1alpha1.WorkloadInventory) bool {
	order := inventory.Spec.Order
	if hasEnded(inventory) || !order.Stop || !job.Now().After(order.Deadline.Time) {
		return hasEnded(inventory)
	}
	cluster := job.View.Cluster(inventory.Namespace)
	return !mayCascade(inventory) || cluster == nil || cluster.DeletionTimestamp != nil
}

// haltByHand gives the way out when the agent cannot be reached.
func haltByHand(inventory *v1alpha1.WorkloadInventory) string {
	if !mayCascade(inventory) {
		return ""
	}
	var commands []string
	for _, target := range kind.CascadingTargets(inventory.Spec.Kind, inventory.Spec.Order) {
		commands = append(commands, kube.Kubectl(inventory.Namespace, "patch", target.Resource, "--type", "merge", "-p", kind.CascadeOf(inventory.Spec.Kind).HaltPatch(target.UID)))
	}
	return fmt.Sprintf("; until it answers, a cascade may go on there. If the agent cannot be reached, halt that by hand with %s, "+
		"and then run `kubectl delete workloadinventory -n %s %s`",
		strings.Join(commands, " and "), phrase.Shell(inventory.Namespace), phrase.Shell(inventory.Name))
}
