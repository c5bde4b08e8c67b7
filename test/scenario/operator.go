package scenario

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// Operate runs the operator of the workload's Database on both clusters, until the scenario ends.
func (w *Workload) Operate(database string) {
	name := client.ObjectKey{Namespace: w.Namespace, Name: database}
	for _, c := range []*sandbox.Cluster{w.East, w.West} {
		go wait.UntilWithContext(w.Context(), func(ctx context.Context) {
			// It fails for as long as its cluster is lost.
			_ = standin.OperateDatabase(ctx, c.API, name, map[string]string{"app": w.Name})
		}, time.Second)
	}
}
