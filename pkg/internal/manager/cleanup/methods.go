package cleanup

import (
	"cmp"
	"context"
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	agentmethod "github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/agent"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/application"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/decision"
)

// methods holds each method by its name.
type methods map[v1alpha1.Method]removal.Method

// undoOrder has our decision go before the Application that keeps it from deleting.
var undoOrder = []v1alpha1.Method{v1alpha1.MethodPlacementDecision, v1alpha1.MethodApplication, v1alpha1.MethodAgent}

// newMethods calls withdrawn when a decision of ours is withdrawn to delete.
func newMethods(to removal.Hub, withdrawn func(*removal.Job)) methods {
	byApplication := application.Method{Hub: to}
	return methods{
		v1alpha1.MethodPlacementDecision: decision.Method{Method: byApplication, Withdrawn: withdrawn},
		v1alpha1.MethodApplication:       byApplication,
		v1alpha1.MethodAgent:             agentmethod.Method{Hub: to},
	}
}

func (m methods) inPlace(job *removal.Job) bool {
	return slices.ContainsFunc(undoOrder, func(name v1alpha1.Method) bool { return m[name].InPlace(job) })
}

// undo removes all that a clean-up has in place. It gives removal.ErrNotYet until nothing is left.
func (m methods) undo(ctx context.Context, job *removal.Job) error {
	for _, name := range undoOrder {
		if err := m[name].Undo(ctx, job); err != nil {
			return err
		}
	}
	return nil
}

// undoLeftovers removes what exists in a phase that should have nothing, and goes on only once the cache agrees.
func (p *pass) undoLeftovers(ctx context.Context) error {
	if !p.methods.inPlace(&p.Job) {
		return nil
	}
	return cmp.Or(p.methods.undo(ctx, &p.Job), removal.NotYet("what was undone to go"))
}

// method gives the one that the status names, or nil if that is not one for this kind of workload.
func (p *pass) method() removal.Method {
	name := p.Cleanup.Status.Method
	if own, _ := p.Facts.Kind.Method(p.Facts, &judge.Verdict{}); (own == v1alpha1.MethodAgent) != (name == v1alpha1.MethodAgent) {
		return nil
	}
	return p.methods[name]
}
