package scenario

import (
	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

// DiscoveredAct shows one approval take the place of the deletions by hand that Ramen asks for after a failover.
func DiscoveredAct(f Fleet, name string) {
	f.Helper()
	w := f.Workload(Spec{Name: name, Discovered: true, Version: f.RamenVersions()[0]}).Deploy()
	f.Cleanup(w.Forget)
	w.FailOver(f.West)
	w.AwaitUser(ramenv1.FailedOver)
	w.AwaitRunningOn(f.West)
	w.Watch()
	f.Logf("No tool deploys %s. It fails over to west, and Ramen stops at WaitOnUserToCleanUp.", name)
	cleanup := w.Held(v1alpha1.PhaseNeedsApproval, "DiscoveredApplication")
	f.Logf("$ failover-cleanup explain %s\n%s", cleanup.Name, f.Command("", "explain", cleanup.Name).Stdout)
	f.Logf("$ failover-cleanup approve %s", cleanup.Name)
	w.Approve(cleanup)
	w.AwaitCleaned(v1alpha1.MethodAgent)
	w.AwaitPeerReady(ramenv1.FailedOver)
	f.Logf("The agent on east has deleted just that list, and the DRPC is PeerReady.")
}
