package judge

import (
	"slices"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// offers holds back the commands that delete until every rule has been run. A person who is given one at 3 a.m. runs it,
// so it must be as safe as a deletion of our own.
type offers struct {
	// made holds each offer with its rule's reason.
	made []v1alpha1.Reason
	// objections holds the reasons of the other rules that did not pass.
	objections []string
}

func (o *offers) note(rule Rule, result Result) {
	switch {
	case result.Offer != "":
		o.made = append(o.made, v1alpha1.Reason{Reason: rule.Reason, Message: result.Offer})
	case result.Message != "" && !rule.AddOnOnly && !slices.Contains(o.objections, rule.Reason):
		o.objections = append(o.objections, rule.Reason)
	}
}

func (o *offers) addTo(v *Verdict) {
	// A reason that the DRPC approves ahead of time is no longer the verdict's.
	objections := kube.Filter(o.objections, v.Has)
	for _, offer := range o.made {
		if len(objections) > 0 {
			offer.Message = "Do not remove it yet: other checks have not passed (" + strings.Join(objections, ", ") + ")."
		}
		if at := slices.IndexFunc(v.Reasons, named(offer.Reason)); at >= 0 {
			v.Reasons[at].Message += " " + phrase.Clip(phrase.Plain(offer.Message), 4000)
		}
	}
}
