package orphans_test

import (
	"os"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// derive reads the runbook's hub with pairs of replacements.
func derive(t *testing.T, replacements ...string) ([]*workload.Workload, []workload.Gap) {
	t.Helper()
	data, err := os.ReadFile("../../../../test/cases/runbook/hub.yaml")
	if err != nil {
		t.Fatal(err)
	}
	hub, err := snapshot.ReadHub(t.Context(), snapshot.Stream{In: strings.NewReader(strings.NewReplacer(replacements...).Replace(string(data)))}, index.Workloads)
	if err != nil {
		t.Fatal(err)
	}
	return orphans.Derive(hub.View(), hub.View().DRPC("openshift-gitops/shop-drpc"))
}

func TestWhichWorkloadHasDepartedFromWhere(t *testing.T) {
	const westURL = "destination: {server: 'https://api.west.example.com:6443'"
	for name, row := range map[string]struct {
		replacements []string
		want         string
	}{
		"after a failover":                    {nil, "shop-east left east"},
		"after a second failover":             {[]string{"preferredCluster: east", "preferredCluster: west"}, "shop-east left east"},
		"while the hub still deploys there":   {[]string{"failoverCluster: west", "failoverCluster: east", "status: 'False'", "status: 'True'"}, "shop-west stays on west"},
		"with an address that OCM lacks":      {[]string{westURL, "destination: {server: 'https://proxy/west'"}, "shop-east left east"},
		"with a generator's value":            {[]string{"'shop-{{name}}'", "'{{values.app}}-{{name}}'", "requeueAfterSeconds: 180", "values: {app: shop}"}, "shop-east left east"},
		"with a generator's own template":     {[]string{"'shop-{{name}}'", "other", "requeueAfterSeconds: 180", "template: {metadata: {name: 'shop-{{name}}'}}"}, "shop-east left east"},
		"outside Argo CD's namespace":         {[]string{"  reconciledAt:", "  controllerNamespace: argocd\n  reconciledAt:"}, "openshift-gitops_shop-east left east"},
		"when we render another name":         {[]string{"name: shop-west", "name: shop-w"}, `gap: the Application's name cannot be told`},
		"when the name has unknown parts":     {[]string{"'shop-{{name}}'", "'{{path}}-{{name}}'"}, `gap: the Application's name cannot be told`},
		"when the ApplicationSet is not here": {[]string{"kind: ApplicationSet\n", "kind: Other\n"}, "gap: no ApplicationSet or Subscription follows"},
		"when the DRPolicy is not here":       {[]string{"kind: DRPolicy", "kind: Other"}, "gap: its DRPolicy regional was not found"},
		"in a merge with a list": {[]string{"'shop-{{name}}'", "'{{app}}-{{name}}'", "  generators:\n", "  generators:\n  - merge: {mergeKeys: [name], generators: [" +
			"{clusterDecisionResource: {labelSelector: {matchLabels: {cluster.open-cluster-management.io/placement: shop-placement}}}}, " +
			"{list: {elements: [{name: west, app: shop}, {name: east, app: store}]}}]}\n  unused:\n"}, "store-east left east"},
		"with no home":                     {[]string{"failoverCluster: west", ""}, "gap: its home"},
		"a discovered application":         {[]string{"action: Failover", "protectedNamespaces: [shop]"}, "shop-drpc stays on west"},
		"a PlacementRule that is not here": {[]string{"{kind: Placement, name", "{kind: PlacementRule, name"}, "gap: its PlacementRule"},
	} {
		var got string
		workloads, gaps := derive(t, row.replacements...)
		for _, w := range workloads {
			verb := " stays on "
			if w.Departed {
				verb = " left "
			}
			got += w.Question.Application + verb + w.Old.Name
		}
		for _, gap := range gaps {
			got += "gap: " + gap.Message
		}
		if !strings.HasPrefix(got, row.want) || len(workloads)+len(gaps) != 1 {
			t.Errorf("%s: got %q; want %q", name, got, row.want)
		}
	}
}

// Stored FailoverCleanups are found by these, so they may never change for the same objects.
func TestIDsAndNamesAreStableAndFollowTheDRPC(t *testing.T) {
	workloads, _ := derive(t)
	if got := workloads[0].ID + " " + workload.CleanupName(workloads[0].CleanupSpec(), 0); got != "4d72b3f530cfeef4 shop-east-718a4f" {
		t.Errorf("got %s", got)
	}
	for _, change := range [][]string{{"  generation: 2", "  generation: 3"}, {"uid: fd5f", "uid: 0000"}} {
		if changed, _ := derive(t, change...); changed[0].ID == workloads[0].ID {
			t.Errorf("the id is the same after %q", change)
		}
	}
}

func TestACleanUpOfTheFirstReleaseHasNoKindAndIsStillDescribed(t *testing.T) {
	workloads, _ := derive(t)
	stored := &v1alpha1.FailoverCleanup{ObjectMeta: metav1.ObjectMeta{Namespace: "openshift-gitops", Name: "shop-east-718a4f"}, Spec: workloads[0].CleanupSpec()}
	for kind, want := range map[v1alpha1.WorkloadKind]bool{"": true, v1alpha1.KindApplicationSet: true, v1alpha1.KindDiscovered: false} {
		if stored.Spec.Kind = kind; workloads[0].Describes(stored) != want {
			t.Errorf("with kind %q, described is not %t", kind, want)
		}
	}
}
