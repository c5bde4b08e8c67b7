package cleanup

import (
	"context"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
)

// beginAdopting saves the preview first: from here on the tool lists more than it would delete.
func (p *pass) beginAdopting(ctx context.Context) error {
	p.enter(v1alpha1.PhaseAdopting)
	if err := p.save(ctx); err != nil {
		return err
	}
	return p.adopting(ctx)
}

// adopting is the phase of a method that must prepare. It goes on only while the judged preview still allows the deletion.
func (p *pass) adopting(ctx context.Context) error {
	method := p.method()
	if method == nil {
		return p.goBack(ctx, p.assess(nil))
	}
	verdict := p.assess(method.Listing(&p.Job))
	switch stage := method.Stage(&p.Job); {
	case !p.mayDelete(verdict) || verdict.AwaitsKeeping() || verdict.Method != p.Cleanup.Status.Method:
	case stage == removal.Unprepared:
		return p.replaceable(method.Prepare(ctx, &p.Job))
	case stage == removal.Prepared:
		if permit := verdict.Permit(p.Cleanup.Spec.Approval); permit != nil {
			return p.beginDeleting(ctx, permit)
		}
		return removal.NotYet("the agents to answer the latest question")
	}
	return p.goBack(ctx, verdict)
}

// replaceable marks the error of a step that another method could do without.
func (p *pass) replaceable(err error) error {
	p.inMethod = err != nil
	return err
}
