package cleanup

import (
	"cmp"
	"context"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
)

// undoLeftovers removes what exists in a phase that should have nothing, and goes on only once the cache agrees.
func (p *pass) undoLeftovers(ctx context.Context) error {
	if !p.methods.InPlace(&p.Job) {
		return nil
	}
	return cmp.Or(p.methods.Undo(ctx, &p.Job), removal.NotYet("what was undone to go"))
}

// method gives the one that the status names, or nil if that is not one for this kind of workload.
func (p *pass) method() removal.Method {
	if method := p.methods.Named(p.Cleanup.Status.Method); method != nil && method.Serves(p.Facts.Question.Kind) {
		return method
	}
	return nil
}
