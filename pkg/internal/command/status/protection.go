package status

import (
	"fmt"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/history"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/readiness"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Protection is the JSON of the explain command for a DRPC that has no open clean-up. Its keys are a promise to users.
type Protection struct {
	DRPlacementControl string                `json:"drPlacementControl"`
	Kind               v1alpha1.WorkloadKind `json:"kind"`
	Home               string                `json:"home"`
	Peer               string                `json:"peer"`
	CanFailOver        bool                  `json:"canFailOver"`
	// Cause and Message say why not.
	Cause   readiness.Cause `json:"cause"`
	Message string          `json:"message"`
	// Notes say why no clean-up is open.
	Notes     []string           `json:"notes"`
	Deletions []history.Deletion `json:"deletions"`
	// NotSeen says what a tenant could not read. CanFailOver is then never true.
	NotSeen []string `json:"notSeen,omitempty"`
	// Unseen is set when Ramen waits for an old copy that no agent reports, which a scan may explain.
	Unseen bool `json:"-"`
}

// ExplainDRPC says whether a DRPC can fail over, and why it has no open clean-up.
func ExplainDRPC(hub index.View, drpc *ramen.DRPC) Protection {
	r := readinessOf(hub, drpc)
	p := Protection{
		DRPlacementControl: kube.Key(drpc), Kind: r.Kind, Home: ramen.Home(drpc), Peer: r.Peer,
		CanFailOver: r.Cause == "", Cause: r.Cause, Message: r.Message,
		Notes: []string{}, Deletions: history.Of(cleanupsOf(hub, drpc), history.Filter{}).Deletions,
	}
	for _, gap := range r.Gaps {
		p.Notes = append(p.Notes, "No orphan can be looked for: "+gap.Message+".")
	}
	for _, w := range r.Workloads {
		var note string
		switch blindness := readiness.Blindness(hub, w.Old.Name); {
		case w.MoveAsked, r.Cause == readiness.OrphanReported:
			continue
		case blindness != "":
			note = fmt.Sprintf("An old copy of %s would go unseen, since on %s %s.", w.Application, w.Old.Name, blindness)
		case w.Departed:
			note, p.Unseen = fmt.Sprintf("The agent on %s reports no old copy of %s.", w.Old.Name, w.Application), ramen.AwaitsCleanup(drpc)
		case w.Settled:
			note = "Ramen asks for no clean-up on " + w.Old.Name + "."
		default:
			note = fmt.Sprintf("%s is still placed on %s, so a copy there is no orphan.", w.Application, w.Old.Name)
		}
		p.Notes = append(p.Notes, note)
	}
	return p
}
