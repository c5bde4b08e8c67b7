package kind_test

import "testing"

func TestDiscoveredApplications(t *testing.T) {
	const deployment = "kind: Deployment\nmetadata:\n  name: ledger\n"
	with := func(metadata string) []string { return []string{deployment, deployment + "  " + metadata + "\n"} }
	checkVariants(t, "discovered", map[string]variant{
		"lose their PVCs, what uses them and what is selected": {nil, "[DiscoveredApplication] [settings ledger ledger-data] [password]"},
		"keep a selected object that the home lacks": {
			edits{"west": {"name: settings", "name: other"}}, "[DiscoveredApplication] [ledger ledger-data] [settings password]",
		},
		"are not reported when their only user is kept, and its PVC with it": {
			edits{"east": with("annotations: {cleanup.open-cluster-management.io/skip: 'true'}")}, "[ClusterUnavailable DiscoveredApplication] [settings] [ledger ledger-data password]",
		},
		"wait for an owner that cannot be read": {
			edits{"east": with("ownerReferences: [{apiVersion: example.com/v1, kind: Database, name: db}]")},
			"[OwnerUnknown DiscoveredApplication] [settings ledger-data] [password]",
		},
		"are blocked by what a Subscription deploys": {
			edits{"east": with("annotations: {apps.open-cluster-management.io/hosting-subscription: ledger/other}")},
			"[SharedResource DiscoveredApplication] [settings ledger ledger-data] [password]",
		},
		"wait for a primary VRG at home": {
			edits{"west": {"replicationState: primary", "replicationState: secondary"}}, "[NoLiveCopy DiscoveredApplication] [settings ledger ledger-data] [password]",
		},
	})
}

func TestADiscoveredApplicationHasDepartedOnceItHasBeenMoved(t *testing.T) {
	completed := factsOf(t, "discovered", edits{"hub": {"WaitOnUserToCleanUp", "Completed"}})
	unmoved := factsOf(t, "discovered", edits{"hub": {"action: Failover", "action: ''"}})
	if !completed.Departed || completed.Settled || unmoved.Departed || !unmoved.Settled {
		t.Errorf("after a move it is %+v, and with none %+v", completed.Workload, unmoved.Workload)
	}
}
