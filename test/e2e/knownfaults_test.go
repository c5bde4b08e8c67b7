package e2e

import (
	"github.com/failover-cleanup/failover-cleanup/test/audit"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

// The faults of the product that scenarios show, and that are not mended yet.
var (
	// The list shows a Git Subscription's CRD as staying, and the Subscription agent deletes it.
	subscriptionDeletesItsCRD = &scenario.KnownFault{Name: "SubscriptionDeletesItsCRD", Says: audit.SubscriptionAgent + ", " + audit.Unlisted}
	// No tool deletes a StatefulSet's PVC, and newer Ramen waits for it.
	statefulSetsPVCStays = &scenario.KnownFault{Name: "StatefulSetsPVCStays", Says: scenario.PeerReadyAfterFailover}
	// After a hub switch, the lost hub's work owns the copy that a relocation must remove.
	lostHubHoldsARelocation = &scenario.KnownFault{Name: "LostHubHoldsARelocation", Says: scenario.PeerReadyAfterRelocation}
	// Older Ramen cannot delete a VRG that the lost hub's work owns too, until a person does as the runbook says.
	lostHubOwnsTheOldVRG = &scenario.KnownFault{Name: "LostHubOwnsTheOldVRG", Says: scenario.PeerReadyAfterFailover}
	// check assumes a failover, and so does not foretell OnlyRunningCopy.
	checkForeseesNoRelocation = &scenario.KnownFault{Name: "CheckForeseesNoRelocation", Says: scenario.ApprovalsForetold}
)
