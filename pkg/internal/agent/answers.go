package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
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

// question is what is kept of a WorkloadInventory.
type question struct {
	name, version string
	uid           types.UID
	generation    int64
	spec          v1alpha1.WorkloadInventorySpec
	// answered and answer are the generation and the digest of its status.
	answered int64
	answer   string
	order    *v1alpha1.OrderStatus
}

func trimInventory(o runtime.Object) (*question, error) {
	var inventory v1alpha1.WorkloadInventory
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.(*unstructured.Unstructured).Object, &inventory); err != nil {
		return nil, err
	}
	return &question{
		name: inventory.Name, version: inventory.ResourceVersion, uid: inventory.UID, generation: inventory.Generation, spec: inventory.Spec,
		answered: inventory.Status.ObservedGeneration, answer: digestOf(inventory.Status), order: inventory.Status.Order,
	}, nil
}

func digestOf(answer v1alpha1.Inventory) string {
	// It has only strings, numbers and times, which always marshal.
	encoded, _ := json.Marshal(answer)
	return phrase.Digest(16, string(encoded))
}

// reply is an answer that the hub does not have yet.
type reply struct {
	*question
	inventory v1alpha1.Inventory
	digest    string
}

// written remembers a reply until the watch shows it.
type written struct{ basedOn, digest string }

// urgency puts first the question that a preview waits for, and last one that was never answered.
func (q *question) urgency() int {
	return slices.Index([]bool{q.answered != q.generation && q.spec.Probe != 0, q.answered != 0, true}, true)
}

// replies gives the most urgent of the answers that have changed, and asks for another pass if there may be more.
func (r *reporter) replies(s sight, questions []*question) []reply {
	slices.SortFunc(questions, func(a, b *question) int {
		return cmp.Or(cmp.Compare(a.urgency(), b.urgency()), cmp.Compare(a.name, b.name))
	})
	var replies []reply
	sent := map[types.UID]written{}
	for _, q := range questions {
		if last, ok := r.sent[q.uid]; ok && last.basedOn == q.version {
			sent[q.uid] = last
		}
		if len(replies) == answersPerPass {
			r.wake.send()
			continue
		}
		next := reply{question: q, inventory: v1alpha1.Inventory{Problem: phrase.Clip(phrase.Plain(s.blindTo(q.spec.Question)), 2000)}}
		if next.inventory.Problem == "" {
			finding := orphans.Locate(s.Cluster, roster.Listed{Question: q.spec.Question, Pinned: true}, r.annotated[q.spec.Application])
			next.inventory = finding.Answer()
		}
		next.inventory.ObservedGeneration, next.inventory.Order = q.generation, r.executor.statusOf(q)
		if next.digest = digestOf(next.inventory); next.digest != cmp.Or(sent[q.uid].digest, q.answer) && !isAboutToChange(next.inventory) {
			replies = append(replies, next)
		}
	}
	r.sent = sent
	return replies
}

// isAboutToChange reports an answer to an order that the executor has only just got. The manager takes silence to say the same.
func isAboutToChange(answer v1alpha1.Inventory) bool {
	return answer.Problem == "" && answer.Order != nil && answer.Order.State == v1alpha1.OrderPending && answer.Order.Message == ""
}

func (r *reporter) answer(ctx context.Context, w *watches, s sight, replies []reply) error {
	var group errgroup.Group
	group.SetLimit(answersAtOnce)
	problems := make([]error, len(replies))
	for i, next := range replies {
		group.Go(func() error {
			problems[i] = r.send(ctx, w, s, next)
			return nil
		})
	}
	_ = group.Wait()
	for i, next := range replies {
		if problems[i] == nil {
			r.sent[next.uid] = written{basedOn: next.version, digest: next.digest}
		}
	}
	return errors.Join(problems...)
}

func (r *reporter) send(ctx context.Context, w *watches, s sight, next reply) error {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	if next.answered != next.generation && next.spec.Probe != 0 && next.inventory.Problem == "" {
		if err := w.confirmVRG(ctx, s, next.spec.VolumeGroup); err != nil {
			return err
		}
	}
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	patch, err := json.Marshal([]operation{{Op: "test", Path: "/metadata/uid", Value: next.uid}, {Op: "add", Path: "/status", Value: next.inventory}})
	if err == nil {
		_, err = r.inventories.Patch(ctx, next.name, types.JSONPatchType, patch, metav1.PatchOptions{}, "status")
	}
	return client.IgnoreNotFound(err)
}
