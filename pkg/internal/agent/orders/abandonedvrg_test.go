package orders

import (
	"fmt"
	"strings"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

func TestAVRGGoesOnlyWhileLostHubsAloneOwnIt(t *testing.T) {
	for name, row := range map[string]struct {
		owners []string
		goes   bool
	}{
		"a lost hub":               {owners: []string{"lost"}, goes: true},
		"this hub":                 {owners: []string{"present"}},
		"a lost hub, and this hub": {owners: []string{"lost", "present"}},
		"nobody":                   {},
	} {
		inBubble(t, name, func(t *testing.T) {
			r := discoveredRig(t, 0)
			const work = "{apiVersion: work.open-cluster-management.io/v1, kind: AppliedManifestWork, metadata: {name: %s}, status: {%s}}"
			r.add(fmt.Sprintf(work, "lost", "evictionStartTime: '2000-01-01T00:00:00Z'"))
			r.add(fmt.Sprintf(work, "present", ""))
			var references []string
			for _, owner := range row.owners {
				references = append(references, fmt.Sprintf("{apiVersion: work.open-cluster-management.io/v1, kind: AppliedManifestWork, name: %s, uid: '%s'}",
					owner, r.get("appliedmanifestworks", owner).GetUID()))
			}
			r.patchVRG("{metadata: {ownerReferences: [" + strings.Join(references, ", ") + "]}, status: {state: Secondary, conditions: null}}")
			r.amend(func(o *v1alpha1.Order) { o.Targets = append(o.Targets, r.target(vrgs, "ledger-drpc")) })
			if r.run(); row.goes {
				r.expect(v1alpha1.OrderDone, "", "ledger", "ledger-data", "ledger-drpc")
			} else {
				r.expect(v1alpha1.OrderStopped, "is in use again")
			}
		})
	}
}
