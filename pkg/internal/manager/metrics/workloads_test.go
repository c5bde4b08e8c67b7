package metrics

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"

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

func TestTheSeriesThatNameAWorkloadAreCappedAndThoseThatNeedAPersonComeFirst(t *testing.T) {
	cleanups := make([]*v1alpha1.FailoverCleanup, maxNamed+20)
	for i := range cleanups {
		cleanups[i] = &v1alpha1.FailoverCleanup{Status: v1alpha1.FailoverCleanupStatus{Phase: v1alpha1.PhaseWaiting}}
		cleanups[i].Name = fmt.Sprintf("c%04d", i)
	}
	cleanups[len(cleanups)-1].Status.Phase = v1alpha1.PhaseNeedsApproval
	hub, sums, asking := hubWith(t, ""), map[*prometheus.Desc]float64{}, 0
	collectOpen(hub, cleanups, knownLabels(hub), func(desc *prometheus.Desc, value float64, labels ...string) {
		sums[desc] += value
		asking += strings.Count(fmt.Sprint(labels), string(v1alpha1.PhaseNeedsApproval))
	})
	if sums[openCleanup] != maxNamed || sums[unnamed] != 20 || asking != 1 {
		t.Errorf("%v have a series, %v have none, and %d ask", sums[openCleanup], sums[unnamed], asking)
	}
}
