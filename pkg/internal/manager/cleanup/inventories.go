package cleanup

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// ask keeps the questions to both clusters' agents current.
func (p *pass) ask(ctx context.Context) error {
	if p.Cleanup.Status.Phase.Finished() || p.saveFailed {
		return nil
	}
	return errors.Join(
		p.askOne(ctx, p.Facts.Old.Name, p.Facts.Question, p.Cleanup.Status.Probe),
		p.askOne(ctx, p.Facts.Home.Name, p.Facts.HomeQuestion, orphans.HomeProbe(p.Facts, p.Cleanup)))
}

func (p *pass) askOne(ctx context.Context, cluster string, question v1alpha1.Question, probe int64) (err error) {
	addOn, current := p.reading.AddOn(cluster), p.reading.Inventory(cluster, p.Cleanup)
	switch {
	case addOn == nil || addOn.DeletionTimestamp != nil:
	case current == nil:
		inventory := &v1alpha1.WorkloadInventory{
			ObjectMeta: hub.OwnedByAddOn(addOn, workload.InventoryName(p.Key.Namespace, p.Key.Name)),
			Spec:       v1alpha1.WorkloadInventorySpec{Question: question, Probe: probe},
		}
		inventory.Labels[v1alpha1.CleanupLabel] = p.Key.Name
		err = client.IgnoreAlreadyExists(p.client.Create(ctx, inventory))
	case current.Spec.Probe != probe || !equality.Semantic.DeepEqual(current.Spec.Question, question):
		changed := current.DeepCopy()
		changed.Spec.Question, changed.Spec.Probe = question, probe
		err = client.IgnoreNotFound(p.client.Patch(ctx, changed, client.MergeFrom(current)))
	}
	if err != nil {
		return fmt.Errorf("writing the WorkloadInventory for %s: %w", cluster, err)
	}
	return nil
}

// dropInventories comes after the methods' undo, which may need an order to stay.
func dropInventories(ctx context.Context, writer client.Writer, job *removal.Job) error {
	for _, inventory := range job.View.Inventories(job.Key) {
		if err := writer.Delete(ctx, inventory); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting WorkloadInventory %s: %w", kube.Key(inventory), err)
		}
	}
	return nil
}
