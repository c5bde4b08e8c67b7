package e2e

import (
	"flag"
	"strings"
)

// variants are played by the soak and by conformance, and when -run names them. `make test` has no time for them.
// Each is listed under what tests its rule in `make test`.
var variants = []string{
	// Nothing: these test the sandbox and the stand-ins, and not the product.
	"TestTheStandIn",
	"TestTheSandboxRendersHelmAndKustomize",
	"TestRamenWaitsForADiscoveredApplicationToBeRemovedByHand",

	// The judge's tests, which have every reason and every choice of a method.
	rows("TestEachReasonHoldsTheCleanUpUntilItIsMended",
		"a test failover", "no failover on record", "Metro-DR", "the Application's own Delete=confirm", "the Application's own Delete=false",
		"an ApplicationSet that opts out", "manual mode on the DRPC", "a stray Application", "a cluster-scoped object",
		"an object made after the failover", "a decision added by hand", "an unhealthy live copy", "an object that a neighbour lists",
		"a project that forbids the old cluster", "the old name in use elsewhere", "an unreplicated volume"),
	rows("TestMethodApplicationIsChosenWhereADecisionWouldDoHarm",
		"RollingSync", "a templatePatch", "a parameter in the template's labels", "a second ApplicationSet", "an old copy that differs from Git"),

	// The state machine's tests, on its fake hub and clock.
	"TestStepsThatKeepFailing",
	"TestFourRefusedDecisionsStopNoOtherCleanUp",
	"TestAtMostFourDecisionsExistAtOnce",
	"TestAnApplicationSetThatDoesNotActIsWorkedAround",
	"TestANamespaceThatRefusesItsRoleDelaysNoOtherAndEndsCleanedOnceItRelents",
	rows("TestDataThatIsNotKeptAsksWithItsCause", "a snapshot that fails"),

	// The agent's tests, on its fake cluster.
	"TestAWorkloadOfJustAKindThatIsNewAndHasAnIrregularPluralIsFound",
	"TestALocalApplicationThatIsStuckInDeletionIsAnOrphan",
	"TestNoPVCFollowsTheOneThatWasGoingWhenItsVRGTurnedPrimary",
	rows("TestADeletionByTheAgentThatIsUnderWay",
		"is stopped by an opt-out", "loses its right when the add-on is disabled", "goes on when the hub is lost, unless the VRG turns primary"),

	// The tests of packages install, moverecords and policies.
	"TestAnUpgradeKeepsWhatItDoesNotName",
	"TestAMoveThatEndedWhileTheManagerWasDownIsRecordedWithWhatIsKnown",
	"TestThePoliciesSeeThroughALateCRDAndAMissingDRPolicy",

	// The cases, which are scanned from files.
	rows("TestWorkloadsThroughAHubLoss", "(a failback is asked too soon|the DRPC is deleted|no pod uses the PVC) on .*"),
	rows("TestWorkloadsOfManyShapesGetTheVerdictThatCheckForesaw", "a finished hook", "another Application of the set on east"),
	rows("TestPullModelAndSubscriptionVerdicts", "a local Application with no finalizer needs approval"),

	// Another scenario, which takes the same path through the product.
	rows("TestWorkloadsOfManyShapesGetTheVerdictThatCheckForesaw",
		"a tracked Namespace", "a set that opts out", "a cluster-scoped object", "a guarded set", "a Secret not in Git", "a kustomization with a generated name"),
	rows("TestWorkloadsThroughAHubLoss",
		"(a relocation is interrupted|the backup missed a failover|a failover comes after the restore) on older", "a failover came before the hub loss on newer"),
	rows("TestPullModelAndSubscriptionsThroughAHubLoss", "pull model, failed over before the hub loss", "two Subscriptions from Git"),
	rows("TestPullModelAndSubscriptionVerdicts", "from Git, do-not-delete stays", "from Helm, only Helm's keep stays", "a Subscription's orphan shows everywhere"),
	rows("TestADiscoveredApplicationThatHasNotMovedIsKept", ".* on older"),
	rows("TestAPodThatWasMadeByHandIsNamedAndLeftAlone", "NAME-data"),
	rows("TestACascadeThatWaitsOnALaterWaveStopsWhenItIsNoLongerSafe", "NoLiveCopy"),
	rows("TestThePreviewWorksForEveryKindOfSource", "OCI", "Helm repository"),
	"TestTheDemosActOfADiscoveredApplication",
}

// rows gives the pattern for some of a test's subtests. Each name is a regular expression.
func rows(test string, names ...string) string {
	return test + "/^(" + strings.ReplaceAll(strings.Join(names, "|"), " ", "_") + ")$"
}

func leaveOutVariants() error {
	isGiven := func(name string) bool { return flag.Lookup(name).Value.String() != "" }
	if soak || *conformance || isGiven("test.run") || isGiven("test.skip") {
		return nil
	}
	return flag.Set("test.skip", strings.Join(variants, "|"))
}
