// Package answers writes the agent's answers into the hub's WorkloadInventories.
package answers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"
	"gomodules.xyz/jsonpatch/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/cache"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/orders"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
)

// answersAtOnce bounds both the writes under way and, times a few, those of one pass, so that a new question never
// waits behind thousands of old ones.
const (
	answersAtOnce  = 8
	answersPerPass = 4 * answersAtOnce
)

// Question is what is kept of a WorkloadInventory.
type Question struct {
	orders.Assignment
	name, version string
	generation    int64
	// answered and answer are the generation and the digest of its status.
	answered int64
	answer   string
}

// Answerer serves one session with one hub.
type Answerer struct {
	inventories dynamic.ResourceInterface
	executor    *orders.Executor
	// again asks for another pass.
	again func()
	sent  map[types.UID]written
}

// New gives an Answerer, which calls again when it has more answers than fit one pass.
func New(inventories dynamic.ResourceInterface, executor *orders.Executor, again func()) *Answerer {
	return &Answerer{inventories: inventories, executor: executor, again: again}
}

// Trim gives what is kept of a WorkloadInventory.
func Trim(o runtime.Object) (*Question, error) {
	var inventory v1alpha1.WorkloadInventory
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.(*unstructured.Unstructured).Object, &inventory); err != nil {
		return nil, err
	}
	return &Question{
		name: inventory.Name, version: inventory.ResourceVersion, generation: inventory.Generation,
		answered: inventory.Status.ObservedGeneration, answer: digestOf(inventory.Status),
		Assignment: orders.Assignment{Inventory: inventory.UID, Spec: inventory.Spec, Status: inventory.Status.Order},
	}, nil
}

func digestOf(answer v1alpha1.Inventory) string {
	// It has only strings, numbers and times, which always marshal.
	encoded, _ := json.Marshal(answer)
	return phrase.Digest(16, string(encoded))
}

// reply is an answer that the hub does not have yet.
type reply struct {
	*Question
	inventory v1alpha1.Inventory
	digest    string
}

// written remembers a reply until the watch shows it.
type written struct{ basedOn, digest string }

// awaitsVerdict reports a new question on whose answer a deletion may start. Under an order the VRG's status changes
// with each PVC that goes, and to wait for a quiet moment would look like silence.
func (q *Question) awaitsVerdict() bool {
	return q.answered != q.generation && q.Spec.Probe != 0 && q.Spec.Order == nil
}

// urgency puts first the question that a preview waits for, and last one that was never answered.
func (q *Question) urgency() int {
	return slices.Index([]bool{q.answered != q.generation && q.Spec.Probe != 0, q.answered != 0, true}, true)
}

// replies gives the most urgent of the answers that have changed, and asks for another pass if there may be more.
func (a *Answerer) replies(view cache.View, questions []*Question, annotated map[string]bool) []reply {
	slices.SortFunc(questions, func(q, other *Question) int {
		return cmp.Or(cmp.Compare(q.urgency(), other.urgency()), cmp.Compare(q.name, other.name))
	})
	var replies []reply
	sent := map[types.UID]written{}
	for _, q := range questions {
		if last, ok := a.sent[q.Inventory]; ok && last.basedOn == q.version {
			sent[q.Inventory] = last
		}
		if len(replies) == answersPerPass {
			a.again()
			continue
		}
		problem := phrase.Clip(phrase.Plain(view.ProblemFor(q.Spec.Question)), 2000)
		next := reply{Question: q, inventory: v1alpha1.Inventory{Problem: problem, OrderVersion: v1alpha1.OrderVersion}}
		if next.inventory.Problem == "" {
			finding := orphans.Locate(view.Cluster, roster.Listed{Question: q.Spec.Question, Pinned: true}, annotated[q.Spec.Application])
			next.inventory = finding.Answer()
		}
		next.inventory.ObservedGeneration, next.inventory.Order = q.generation, a.executor.StatusOf(q.Assignment)
		if next.digest = digestOf(next.inventory); next.digest != cmp.Or(sent[q.Inventory].digest, q.answer) && !isAboutToChange(next.inventory) {
			replies = append(replies, next)
		}
	}
	a.sent = sent
	return replies
}

// isAboutToChange reports an answer to an order that the executor has only just got. The manager takes silence to say the same.
func isAboutToChange(answer v1alpha1.Inventory) bool {
	return answer.Problem == "" && answer.Order != nil && answer.Order.State == v1alpha1.OrderPending && answer.Order.Message == ""
}

// Answer writes the answers that have changed. annotated names the Applications whose last report had Annotated.
func (a *Answerer) Answer(ctx context.Context, w *cache.Watches, view cache.View, questions []*Question, annotated map[string]bool) error {
	replies := a.replies(view, questions, annotated)
	var group errgroup.Group
	group.SetLimit(answersAtOnce)
	problems := make([]error, len(replies))
	for i, next := range replies {
		group.Go(func() error {
			problems[i] = a.send(ctx, w, view, next)
			return nil
		})
	}
	_ = group.Wait()
	for i, next := range replies {
		if problems[i] == nil {
			a.sent[next.Inventory] = written{basedOn: next.version, digest: next.digest}
		}
	}
	return errors.Join(problems...)
}

func (a *Answerer) send(ctx context.Context, w *cache.Watches, view cache.View, next reply) error {
	ctx, cancel := context.WithTimeout(ctx, cache.RequestTimeout)
	defer cancel()
	if next.awaitsVerdict() && next.inventory.Problem == "" {
		if err := w.ConfirmVRG(ctx, view, next.Spec.VolumeGroup); err != nil {
			return err
		}
	}
	patch, err := json.Marshal([]jsonpatch.Operation{
		jsonpatch.NewOperation("test", "/metadata/uid", next.Inventory), jsonpatch.NewOperation("add", "/status", next.inventory),
	})
	if err == nil {
		_, err = a.inventories.Patch(ctx, next.name, types.JSONPatchType, patch, metav1.PatchOptions{}, "status")
	}
	return client.IgnoreNotFound(err)
}
