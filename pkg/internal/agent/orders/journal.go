package orders

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/cache"
)

const (
	journalName = v1alpha1.AddOnName + "-cascades"
	journalKey  = "cascades.json"
)

// journal is a ConfigMap that names each cascade which may be going on, so that an agent that starts anew with no
// hub can still halt it.
type journal struct {
	cluster   coreclient.CoreV1Interface
	namespace string
	// stored is what the ConfigMap holds, once it has been read.
	stored  string
	wasRead bool
	readErr error
}

// entry is what it takes to halt one cascade.
type entry struct {
	Inventory types.UID         `json:"inventory"`
	Order     string            `json:"order"`
	Question  v1alpha1.Question `json:"question"`
	Targets   []v1alpha1.Target `json:"targets"`
}

// recall takes up the cascades of an earlier agent. It is tried in each pass until it has succeeded.
func (e *Executor) recall(ctx context.Context) {
	if e.journal.wasRead {
		return
	}
	entries, err := e.journal.read(ctx)
	if err != nil && e.journal.readErr == nil {
		log.FromContext(ctx).Error(err, "Reading the journal of cascades")
	}
	e.journal.readErr = err
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, known := range entries {
		key := orderKey{inventory: known.Inventory, id: known.Order}
		if e.jobs[key] == nil {
			order := &v1alpha1.Order{ID: known.Order, Targets: known.Targets}
			e.jobs[key] = newJob(key, &terms{question: known.Question, order: order, recalled: true, withdrawn: e.hubHasSpoken})
			e.progressed()
		}
		e.jobs[key].mayCascade = true
	}
}

func (e *Executor) writeJournal(ctx context.Context) error {
	var entries []entry
	for _, j := range e.open() {
		if t := j.terms.Load(); j.mayCascade {
			entries = append(entries, entry{Inventory: j.key.inventory, Order: j.key.id, Question: t.question, Targets: t.cascades()})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.Inventory, b.Inventory), cmp.Compare(a.Order, b.Order))
	})
	if err := e.journal.write(ctx, entries); err != nil {
		return fmt.Errorf("writing ConfigMap %s/%s: %w", e.journal.namespace, journalName, err)
	}
	return nil
}

func (j *journal) read(ctx context.Context) (entries []entry, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stored, err := j.cluster.ConfigMaps(j.namespace).Get(ctx, journalName, metav1.GetOptions{})
	if j.wasRead = client.IgnoreNotFound(err) == nil; err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if j.stored = stored.Data[journalKey]; j.stored != "" {
		err = json.Unmarshal([]byte(j.stored), &entries)
	}
	return entries, err
}

func (j *journal) write(ctx context.Context, entries []entry) error {
	if !j.wasRead {
		return fmt.Errorf("it could not be read: %w", j.readErr)
	}
	wanted := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: journalName}, Data: map[string]string{journalKey: ""}}
	if len(entries) > 0 {
		// Strings always marshal.
		encoded, _ := json.Marshal(entries)
		wanted.Data[journalKey] = string(encoded)
	}
	if wanted.Data[journalKey] == j.stored {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	patch, _ := json.Marshal(wanted)
	_, err := j.cluster.ConfigMaps(j.namespace).Patch(ctx, journalName, types.MergePatchType, patch, metav1.PatchOptions{})
	if apierrors.IsNotFound(err) {
		if wanted.OwnerReferences, err = cache.AgentAsOwner(ctx, j.cluster, j.namespace); err == nil {
			_, err = j.cluster.ConfigMaps(j.namespace).Create(ctx, wanted, metav1.CreateOptions{})
		}
	}
	if err == nil {
		j.stored = wanted.Data[journalKey]
	}
	return err
}
