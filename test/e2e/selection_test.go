package e2e

import (
	"flag"
	"strings"
)

// variants are played by the soak and by conformance, and when -run names them. `make test` has no time for them.
var variants = []string{
	// These test the stand-ins, and not the product.
	"TestTheStandInDoesAsRamenDoes",
	"TestTheStandInsHabitsThatRealRamenCannotShowHere",
	"TestRamenWaitsForADiscoveredApplicationToBeRemovedByHand",

	// These rules read one field on the hub, and the judge's own tests have them.
	"TestEachReasonHoldsTheCleanUpUntilItIsMended/^(a_test_failover|no_failover_on_record|Metro-DR)$",
	"TestMethodApplicationIsChosenWhereADecisionWouldDoHarm/^(RollingSync|a_templatePatch)$",

	// Another scenario takes the same path through the product.
	"TestWorkloadsOfManyShapesGetTheVerdictThatCheckForesaw/^a_(tracked_Namespace|set_that_opts_out|cluster-scoped_object|guarded_set|Secret_not_in_Git)$",
	"TestWorkloadsThroughAHubLoss/^(a_failback_is_asked_too_soon|the_DRPC_is_deleted|a_relocation_is_interrupted)_on_older$",
	"TestADiscoveredApplicationThatHasNotMovedIsKept/_on_older$",
	"TestThePreviewWorksForEveryKindOfSource/OCI$",
	"TestTheDemosActOfADiscoveredApplication",
}

func leaveOutVariants() error {
	isGiven := func(name string) bool { return flag.Lookup(name).Value.String() != "" }
	if soak || *conformance || isGiven("test.run") || isGiven("test.skip") {
		return nil
	}
	return flag.Set("test.skip", strings.Join(variants, "|"))
}
