package status

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
)

const (
	notPeerReady = "{type: PeerReady, status: 'False'"
	peerReady    = "{type: PeerReady, status: 'True'"
)

func read(t *testing.T, objects string) index.View {
	t.Helper()
	hub, err := snapshot.ReadHub(t.Context(), snapshot.Stream{In: strings.NewReader(objects)}, index.Workloads|index.AddOns|index.Cleanups)
	if err != nil {
		t.Fatal(err)
	}
	return hub.View()
}

// hubOf is a hub whose one workload has failed over to west and is PeerReady, with more objects and words replaced.
func hubOf(t *testing.T, more string, replace ...string) index.View {
	t.Helper()
	data, err := os.ReadFile("../../../../test/cases/nothing-left/hub.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return read(t, strings.NewReplacer(append(replace, notPeerReady, peerReady)...).Replace(string(data))+"\n---\n"+more)
}

func workloadID(t *testing.T) string {
	t.Helper()
	hub := hubOf(t, "")
	return readinessOf(hub, hub.DRPC("openshift-gitops/shop-drpc")).Workloads[0].ID
}

func reporting(id string) string {
	return `{apiVersion: addon.open-cluster-management.io/v1alpha1, kind: ManagedClusterAddOn, metadata: {name: failover-cleanup, namespace: east},
  status: {conditions: [{type: Available, status: 'True'}, {type: OrphansFound, status: 'True'},
    {type: orphan.cleanup.open-cluster-management.io/` + id + `, status: 'True', reason: Orphaned}]}}`
}

func cleanup(name, id, status string) string {
	return fmt.Sprintf(`{apiVersion: cleanup.open-cluster-management.io/v1alpha1, kind: FailoverCleanup, metadata: {name: %s, namespace: openshift-gitops},
  spec: {cluster: east, application: shop-east, drPlacementControl: openshift-gitops/shop-drpc, workloadID: '%s'}, status: %s}
---
`, name, id, status)
}

func TestTheAnswerIsYesOnlyWhenNothingStandsInTheWay(t *testing.T) {
	if s := Of(hubOf(t, ""), nil, ""); !s.CanFailOver || s.Ready != 1 {
		t.Fatalf("a fleet in order gave %+v", s)
	}
	const eastIsDown = `{apiVersion: cluster.open-cluster-management.io/v1, kind: ManagedCluster, metadata: {name: east, resourceVersion: '9'},
  status: {conditions: [{type: ManagedClusterConditionAvailable, status: Unknown}]}}`
	id := workloadID(t)
	for want, s := range map[string]Status{
		"PeerUnavailable east":                    Of(hubOf(t, eastIsDown), nil, ""),
		"NotProtected east":                       Of(hubOf(t, "", notPeerReady, "{type: Protected, status: 'False'}\n  - "+peerReady), nil, ""),
		"is not PeerReady":                        Of(hubOf(t, "", notPeerReady, notPeerReady), nil, ""),
		"is paused":                               Of(hubOf(t, "", "progression: Completed", "progression: Paused"), nil, ""),
		"-manager`. [openshift-gitops/shop-drpc]": Of(hubOf(t, reporting(id)), nil, "openshift-gitops"),
		"-manager`. []":                           Of(hubOf(t, reporting("of-an-earlier-generation")), nil, ""),
		"DRPolicy regional is missing":            Of(hubOf(t, "", "kind: DRPolicy", "kind: Other"), nil, ""),
		"east Blocked OptedOut":                   Of(hubOf(t, cleanup("a", id, "{phase: Blocked, reasons: [{reason: Queued}, {reason: OptedOut, verdict: Blocked}]}")), nil, ""),
		"so it is not the hub":                    Of(read(t, "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"), nil, ""),
		"cannot list":                             Of(hubOf(t, ""), []string{"cannot list"}, ""),
		"{false 0 0 0 [] [] [] [] [] [] []}":      Of(hubOf(t, ""), nil, "mistyped"),
		"The old copy on east is gone": Of(hubOf(t, cleanup("a", id, "{phase: Cleaned}"), notPeerReady, notPeerReady,
			"progression: Completed", "progression: Cleaning Up"), nil, ""),
	} {
		if got := fmt.Sprint(s); s.CanFailOver || !strings.Contains(got, want) {
			t.Errorf("got %s; want %q", got, want)
		}
	}
}

func TestANameFindsAnOpenCleanupFirstAndThenTheDRPC(t *testing.T) {
	done, open := cleanup("done", "", "{phase: Cleaned}"), cleanup("open", "", "{phase: Waiting}")
	for _, c := range []struct{ cleanups, name, want string }{
		{done + open, "done", "done"},
		{done + open, "shop-east", "open"},
		{done + open, "shop-drpc", "open"},
		{done + open, "openshift-gitops/shop-drpc", "open"},
		{done, "shop-east", "done"},
		{done, "shop-drpc", "DRPC shop-drpc"},
		{open + cleanup("too", "", "{}"), "shop-drpc", "could be openshift-gitops/open, openshift-gitops/too"},
		{done, "nothing", "no FailoverCleanup is named"},
	} {
		var got string
		switch found, drpc, err := Named(hubOf(t, c.cleanups), "", c.name); {
		case err != nil:
			got = err.Error()
		case drpc != nil:
			got = "DRPC " + drpc.Name
		default:
			got = found.Name
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s found %q; want %q", c.name, got, c.want)
		}
	}
}

func TestANoteIsNoReasonAndOneRefusalApprovesNothing(t *testing.T) {
	hub := hubOf(t, cleanup("a", "", "{phase: NeedsApproval, digest: d, preview: {}, reasons: [{reason: ManualMode, verdict: NeedsApproval}, {reason: EvictionPending}]}")+
		cleanup("b", "", "{phase: Blocked, reasons: [{reason: Queued}, {reason: OptedOut, verdict: Blocked}]}"))
	if chosen, _, err := ByReason(hub, "", "east", []string{"ManualMode"}); len(chosen) != 1 || err != nil {
		t.Errorf("by reason: %v, %v", chosen, err)
	}
	if chosen, err := ByName(hub, "", []string{"a", "openshift-gitops/a"}); len(chosen) != 1 || err != nil {
		t.Errorf("by two names for one: %v, %v", chosen, err)
	}
	if _, err := ByName(hub, "", []string{"a", "b"}); err == nil || !strings.Contains(err.Error(), "b is Blocked (OptedOut)") {
		t.Errorf("with one that is blocked: %v", err)
	}
}

func TestOnlyWhatIsOnRecordIsShownAsDeleted(t *testing.T) {
	const preview = "phase: Cleaned, preview: {resources: [{kind: Service, name: later}]}"
	hub := hubOf(t, cleanup("alone", "", "{"+preview+"}")+cleanup("deleted", "", "{"+preview+`, history: [{time: '2026-03-01T10:00:00.000000Z',
  objects: [{kind: Service, name: web}], approval: {by: ann}, reasons: [{reason: ManualMode}]}]}`))
	for name, want := range map[string]string{"alone": "[] ", "deleted": "[Service web] ann"} {
		found, _, _ := Named(hub, "", name)
		if e := Explain(hub, found); fmt.Sprint(e.Resources, " ", e.ApprovedBy) != want {
			t.Errorf("%s: got %+v", name, e)
		}
	}
}
