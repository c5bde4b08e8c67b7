package check

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
)

// fleet is one of the cases, with more objects on the hub and on the home, and with words replaced.
type fleet struct {
	name, onHub, onWest string
	replace             []string
}

func (f fleet) check(t *testing.T) *Result {
	t.Helper()
	source := func(file, more string) snapshot.Source {
		data, err := os.ReadFile("../../../../test/cases/" + f.name + "/" + file + ".yaml")
		if err != nil {
			t.Fatal(err)
		}
		return snapshot.Stream{In: strings.NewReader(strings.NewReplacer(f.replace...).Replace(string(data)) + "\n---\n" + more)}
	}
	result, err := Run(t.Context(), source("hub", f.onHub), map[string]snapshot.Source{"west": source("west", f.onWest)})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func tracked(kind, name string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: %s, namespace: shop, annotations: {argocd.argoproj.io/tracking-id: 'shop-west:/%[1]s:shop/%[2]s'}}}", kind, name)
}

func manager(spec string) string {
	return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: failover-cleanup-manager, namespace: dr}, spec: " + spec + "}"
}

func TestALiveCopyGetsTheVerdictThatItWouldAsAnOrphan(t *testing.T) {
	const (
		secondGroup = `{apiVersion: ramendr.openshift.io/v1alpha1, kind: VolumeReplicationGroup, metadata: {name: other, namespace: shop},
  spec: {replicationState: primary, pvcSelector: {}}}`
		neighbour = `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: other, namespace: openshift-gitops},
  spec: {destination: {name: west}}, status: {resources: [{kind: PersistentVolumeClaim, namespace: shop, name: shop-data}]}}`
	)
	standing := func(reasons string) []string {
		const annotation = "drplacementcontrol.ramendr.openshift.io/app-namespace: shop"
		return []string{annotation, annotation + ", cleanup.open-cluster-management.io/approve: " + reasons}
	}
	for what, c := range map[string]struct {
		fleet
		want string
	}{
		"a plain workload":              {fleet{name: "runbook"}, "ApplicationSet Ready"},
		"in a test failover":            {fleet{name: "test-failover"}, "ApplicationSet Ready"},
		"with its peer down":            {fleet{name: "old-cluster-unreachable"}, "ApplicationSet Ready"},
		"that never failed over":        {fleet{name: "runbook", replace: []string{"action: Failover", "", "preferredCluster: east", "preferredCluster: west"}}, "ApplicationSet Ready"},
		"named after its Application":   {fleet{name: "named-after-the-application"}, "ApplicationSet Ready"},
		"with an object not in Git":     {fleet{name: "runbook", onWest: tracked("Secret", "key")}, "ApplicationSet NeedsApproval NotInLiveCopy"},
		"with a neighbour":              {fleet{name: "runbook", onHub: neighbour}, "ApplicationSet Blocked SharedResource"},
		"under a second group":          {fleet{name: "runbook", onWest: secondGroup}, "ApplicationSet Waiting VolumeGroupNotSecondary"},
		"with an unreplicated volume":   {fleet{name: "unreplicated-volume"}, "ApplicationSet NeedsApproval UnreplicatedVolume"},
		"that is approved ahead":        {fleet{name: "unreplicated-volume", replace: standing("UnreplicatedVolume")}, "ApplicationSet Ready"},
		"with a useless approval":       {fleet{name: "runbook", replace: standing("OptedOut")}, "ApplicationSet Ready StandingApprovalIgnored"},
		"with its Namespace":            {fleet{name: "tracked-namespace"}, "ApplicationSet Blocked SharedResource"},
		"that is guarded":               {fleet{name: "preserve-on-deletion"}, "ApplicationSet NeedsApproval DeletionGuarded"},
		"on shared storage":             {fleet{name: "metro-zero-interval"}, "ApplicationSet NeedsApproval SynchronousReplication"},
		"that opted out":                {fleet{name: "skip-with-a-capital"}, "ApplicationSet Blocked OptedOut"},
		"in the pull model":             {fleet{name: "pull-model"}, "PullApplicationSet Ready"},
		"pulled, with no finalizer":     {fleet{name: "pull-model-without-finalizer"}, "PullApplicationSet NeedsApproval DeletionGuarded"},
		"of a Subscription":             {fleet{name: "subscription"}, "Subscription Ready"},
		"subscribed with its Namespace": {fleet{name: "subscription-with-namespace"}, "Subscription Blocked SharedResource"},
		"that was discovered":           {fleet{name: "discovered"}, "Discovered NeedsApproval DiscoveredApplication OnlyRunningCopy"},
		"under a manual manager": {fleet{name: "runbook", onHub: manager("{template: {spec: {containers: [{args: [--mode=automatic, --mode, manual]}]}}}")},
			"ApplicationSet NeedsApproval ManualMode"},
	} {
		result := c.check(t)
		if len(result.Workloads) != 1 || len(result.Incomplete) > 0 {
			t.Errorf("%s: got %+v", what, result)
			continue
		}
		w := result.Workloads[0]
		got := fmt.Sprint(w.Kind, " ", w.Verdict)
		for _, reason := range w.Reasons {
			got += " " + reason.Reason
		}
		if got != c.want || w.Home != "west" || result.AllReady() != (w.Verdict == "Ready") {
			t.Errorf("%s: got %+v; want %s", what, w, c.want)
		}
	}
}

func TestNoCommandThatDeletesALiveCopyIsOffered(t *testing.T) {
	result := fleet{name: "pull-model", replace: []string{"AppliedManifestWork", "SomethingElse"}}.check(t)
	if got := fmt.Sprint(result.Workloads); !strings.Contains(got, "PullModel") || strings.Contains(got, "kubectl") {
		t.Errorf("got %s", got)
	}
}

func TestTooLittleInputIsNeverReady(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: shop, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: r}]}}"
	for want, f := range map[string]fleet{
		"VolumeReplicationGroup shop/shop-drpc is not in the input": {name: "runbook", replace: []string{"kind: VolumeReplicationGroup", "kind: Other"}},
		"ReplicaSet shop/r owns a Pod":                              {name: "runbook", onWest: pod},
		"no live copy of shop-west":                                 {name: "runbook", replace: []string{"tracking-id", "other"}},
		"add --cluster east=context:east":                           {name: "real-backup-missed-the-failover"},
		"was not found":                                             {name: "placement-missing-from-input"},
		"it has no DRPlacementControl":                              {name: "policy-loop"},
	} {
		if result := f.check(t); len(result.Workloads) > 0 || !strings.Contains(fmt.Sprint(result.Incomplete), want) {
			t.Errorf("got %+v; want %q", result, want)
		}
	}
}

func TestWhatWouldKeepTheAddOnFromWorkingIsAWarning(t *testing.T) {
	config := func(period string) string {
		return "{apiVersion: config.open-cluster-management.io/v1alpha1, kind: KlusterletConfig, metadata: {name: global}, " +
			"spec: {appliedManifestWorkEvictionGracePeriod: " + period + "}}"
	}
	const klusterlet = `{apiVersion: operator.open-cluster-management.io/v1, kind: Klusterlet, metadata: {name: klusterlet},
  spec: {workConfiguration: {appliedManifestWorkEvictionGracePeriod: 24h}}}`
	for _, c := range []struct {
		fleet
		words string
		want  bool
	}{
		{fleet{name: "runbook"}, "On east the add-on is not enabled", true},
		{fleet{name: "runbook"}, "eviction", false},
		{fleet{name: "subscription"}, "On east, west the eviction period", true},
		{fleet{name: "pull-model", onHub: config("60m")}, "eviction", true},
		{fleet{name: "pull-model", onHub: config("INFINITE")}, "eviction", false},
		{fleet{name: "pull-model", onWest: klusterlet}, "On east the eviction period", true},
		{fleet{name: "runbook", onHub: manager("{replicas: 0}")}, "no replicas", true},
		{fleet{name: "runbook", onHub: manager("{template: {spec: {containers: [{args: [--mode=report]}]}}}")}, "report mode", true},
	} {
		if warnings := c.check(t).Warnings; strings.Contains(fmt.Sprint(warnings), c.words) != c.want {
			t.Errorf("%+v: got %q", c, warnings)
		}
	}
}
