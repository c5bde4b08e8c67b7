package cleanup

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// asked is a question that was written, and when.
type asked struct {
	spec v1alpha1.WorkloadInventorySpec
	at   time.Time
}

// ask keeps the questions to both clusters' agents current.
func (p *pass) ask(ctx context.Context) error {
	if p.Cleanup.Status.Phase.Finished() || p.saveFailed {
		return nil
	}
	return errors.Join(
		p.askOne(ctx, p.Facts.Old.Name, v1alpha1.WorkloadInventorySpec{Question: p.Facts.Question, Probe: p.Cleanup.Status.Probe}, &p.askedOld),
		p.askOne(ctx, p.Facts.Home.Name, v1alpha1.WorkloadInventorySpec{Question: p.Facts.HomeQuestion, Probe: orphans.HomeProbe(p.Facts, p.Cleanup)}, &p.askedHome))
}

func (p *pass) askOne(ctx context.Context, cluster string, spec v1alpha1.WorkloadInventorySpec, last *asked) (err error) {
	switch addOn, current := p.reading.AddOn(cluster), p.reading.Inventory(cluster, p.Cleanup); {
	case addOn == nil || addOn.DeletionTimestamp != nil, current != nil && asksTheSame(current.Spec, spec):
		return nil
	case asksTheSame(last.spec, spec) && !p.Await(last.at, cacheLag):
		// The cache does not show that write yet.
		return nil
	case current == nil:
		inventory := &v1alpha1.WorkloadInventory{ObjectMeta: hub.OwnedByAddOn(addOn, workload.InventoryName(p.Key.Namespace, p.Key.Name)), Spec: *spec.DeepCopy()}
		inventory.Labels[v1alpha1.CleanupLabel] = p.Key.Name
		err = client.IgnoreAlreadyExists(p.client.Create(ctx, inventory))
	default:
		changed := current.DeepCopy()
		changed.Spec.Question, changed.Spec.Probe = *spec.Question.DeepCopy(), spec.Probe
		err = client.IgnoreNotFound(p.client.Patch(ctx, changed, client.MergeFrom(current)))
	}
	if err != nil {
		return fmt.Errorf("writing the WorkloadInventory for %s: %w", cluster, err)
	}
	*last = asked{spec: spec, at: p.Now()}
	return nil
}

func asksTheSame(a, b v1alpha1.WorkloadInventorySpec) bool {
	return a.Probe == b.Probe && equality.Semantic.DeepEqual(a.Question, b.Question)
}

// dropInventories, and the KeepRequest with them, comes after the methods' undo, which may need an order to stay.
func dropInventories(ctx context.Context, writer client.Writer, job *removal.Job) error {
	for _, inventory := range job.View.Inventories(job.Key) {
		if err := writer.Delete(ctx, inventory); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting WorkloadInventory %s: %w", kube.Key(inventory), err)
		}
	}
	for _, request := range index.Find[*v1alpha1.KeepRequest](job.View, index.Cleanup(job.Key.Namespace, job.Key.Name)) {
		if err := writer.Delete(ctx, request.DeepCopy()); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting KeepRequest %s: %w", kube.Key(request), err)
		}
	}
	return nil
}
