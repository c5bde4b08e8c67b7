package metrics

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
)

func hubWith(t *testing.T, more string) index.View {
	t.Helper()
	data, err := os.ReadFile("../../../../test/cases/subscription/hub.yaml")
	if err != nil {
		t.Fatal(err)
	}
	hub, err := snapshot.ReadHub(t.Context(), snapshot.Stream{In: strings.NewReader(string(data) + more)}, index.Workloads)
	if err != nil {
		t.Fatal(err)
	}
	return hub.View()
}

func TestAWorkloadThatCannotFailOverIsCountedWithNoCleanup(t *testing.T) {
	hub := hubWith(t, "")
	want := map[series]float64{{}: 0, {why: "NotPeerReady", cluster: "east", kind: "Subscription"}: 1}
	if diff := cmp.Diff(want, unableToFailOver(hub, knownLabels(hub))); diff != "" {
		t.Error(diff)
	}
}

func TestTheLabelsAreBounded(t *testing.T) {
	var policies strings.Builder
	var cleanups []*v1alpha1.FailoverCleanup
	for i := range 3 * maxClusters {
		name := fmt.Sprint("site", i)
		fmt.Fprintf(&policies, "\n---\n{apiVersion: ramendr.openshift.io/v1alpha1, kind: DRPolicy, metadata: {name: %s}, spec: {drClusters: [%[1]s]}}", name)
		cleanups = append(cleanups, &v1alpha1.FailoverCleanup{
			Spec:   v1alpha1.FailoverCleanupSpec{Cluster: name, Kind: v1alpha1.WorkloadKind(name)},
			Status: v1alpha1.FailoverCleanupStatus{Reasons: []v1alpha1.Reason{{Reason: name}}},
		})
	}
	counts := byFirstReason(cleanups, knownLabels(hubWith(t, policies.String())))
	if len(counts) > maxClusters+2 || counts[series{cluster: "site0"}] != 1 || counts[series{cluster: otherCluster}] < 2*maxClusters {
		t.Errorf("got %d series: %v", len(counts), counts)
	}
}
