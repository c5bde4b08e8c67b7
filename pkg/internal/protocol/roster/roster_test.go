package roster_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
)

// derive reads the runbook's hub with pairs of replacements.
func derive(t *testing.T, replacements ...string) ([]*roster.Workload, []roster.Gap) {
	t.Helper()
	data, err := os.ReadFile("../../../../test/cases/runbook/hub.yaml")
	if err != nil {
		t.Fatal(err)
	}
	hub, err := snapshot.ReadHub(t.Context(), snapshot.Stream{In: strings.NewReader(strings.NewReplacer(replacements...).Replace(string(data)))}, snapshot.Workloads)
	if err != nil {
		t.Fatal(err)
	}
	return roster.Derive(hub.View(), hub.View().DRPC("openshift-gitops/shop-drpc"))
}

func TestWhichWorkloadHasDepartedFromWhere(t *testing.T) {
	const westURL = "destination: {server: 'https://api.west.example.com:6443'"
	for name, row := range map[string]struct {
		replacements []string
		want         string
	}{
		"after a failover":                    {nil, "shop-east left east"},
		"after a second failover":             {[]string{"preferredCluster: east", "preferredCluster: west"}, "shop-east left east"},
		"while the hub still deploys there":   {[]string{"failoverCluster: west", "failoverCluster: east"}, "shop-west stays on west"},
		"with an address that OCM lacks":      {[]string{westURL, "destination: {server: 'https://proxy/west'"}, "shop-east left east"},
		"with a generator's value":            {[]string{"'shop-{{name}}'", "'{{values.app}}-{{name}}'", "requeueAfterSeconds: 180", "values: {app: shop}"}, "shop-east left east"},
		"with a generator's own template":     {[]string{"'shop-{{name}}'", "other", "requeueAfterSeconds: 180", "template: {metadata: {name: 'shop-{{name}}'}}"}, "shop-east left east"},
		"outside Argo CD's namespace":         {[]string{"  reconciledAt:", "  controllerNamespace: argocd\n  reconciledAt:"}, "openshift-gitops_shop-east left east"},
		"when we render another name":         {[]string{"name: shop-west", "name: shop-w"}, `gap: the Application's name cannot be told`},
		"when the name has unknown parts":     {[]string{"'shop-{{name}}'", "'{{path}}-{{name}}'"}, `gap: the Application's name cannot be told`},
		"when the ApplicationSet is not here": {[]string{"kind: ApplicationSet\n", "kind: Other\n"}, "gap: no ApplicationSet follows"},
		"when the DRPolicy is not here":       {[]string{"kind: DRPolicy", "kind: Other"}, "gap: its DRPolicy regional was not found"},
		"with no home":                        {[]string{"failoverCluster: west", ""}, "gap: its home"},
		"a discovered application":            {[]string{"action: Failover", "protectedNamespaces: [shop]"}, "out of scope: it protects a discovered"},
		"a Subscription":                      {[]string{"{kind: Placement, name", "{kind: PlacementRule, name"}, "out of scope: it follows a PlacementRule"},
	} {
		var got string
		workloads, gaps := derive(t, row.replacements...)
		for _, w := range workloads {
			got += w.InstanceName() + map[bool]string{true: " left ", false: " stays on "}[w.Departed()] + w.Old.Name
		}
		for _, gap := range gaps {
			got += map[bool]string{true: "out of scope: ", false: "gap: "}[gap.OutOfScope] + gap.Message
		}
		if !strings.HasPrefix(got, row.want) || len(workloads)+len(gaps) != 1 {
			t.Errorf("%s: got %q; want %q", name, got, row.want)
		}
	}
}

// Stored FailoverCleanups are found by these, so they may never change for the same objects.
func TestIDsAndNamesAreStableAndFollowTheDRPC(t *testing.T) {
	workloads, _ := derive(t)
	if got := workloads[0].ID + " " + roster.CleanupName(workloads[0].CleanupSpec(), 0); got != "4d72b3f530cfeef4 shop-east-718a4f" {
		t.Errorf("got %s", got)
	}
	for _, change := range [][]string{{"  generation: 2", "  generation: 3"}, {"uid: fd5f", "uid: 0000"}} {
		if changed, _ := derive(t, change...); changed[0].ID == workloads[0].ID {
			t.Errorf("the id is the same after %q", change)
		}
	}
}

func TestFormatVersion1(t *testing.T) {
	const stored = `{"version":1,"tracking":{"gitops":{"method":"label","labelKey":"k","installationID":"i"}},"workloads":[{"id":"0123456789abcdef",` +
		`"application":"shop-east","argocd":"gitops","namespace":"shop","volumeGroup":"shop/drpc","actionStart":"2026-01-01T00:00:00Z","pinned":true,"probe":7}]}`
	want := roster.New()
	want.Add(roster.Entry{
		ID: "0123456789abcdef", Application: "shop-east", ArgoCD: "gitops", Namespace: "shop", VolumeGroup: "shop/drpc",
		ActionStart: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), Pinned: true, Probe: 7,
	}, argocd.Tracking{Method: "label", LabelKey: "k", InstallationID: "i"})
	got, err := roster.Decode(&corev1.ConfigMap{Data: map[string]string{"roster.json": stored}})
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	for _, unreadable := range []string{"", "{}", `{"version":2}`, stored[:50], strings.Replace(stored, "0123", "../x", 1)} {
		if _, err := roster.Decode(&corev1.ConfigMap{Data: map[string]string{"roster.json": unreadable}}); err == nil {
			t.Errorf("%q was read as a roster", unreadable)
		}
	}
}

func TestARosterTooLongForAConfigMapIsCompressed(t *testing.T) {
	long := roster.New()
	for i := range 10_000 {
		long.Add(roster.Entry{ID: fmt.Sprintf("%016x", i), Application: fmt.Sprint("workload-", i), ArgoCD: "openshift-gitops"}, argocd.Tracking{})
	}
	var stored corev1.ConfigMap
	if err := long.Encode(&stored); err != nil || stored.Size() > 1<<20 || stored.Data != nil {
		t.Fatalf("%d bytes, %v", stored.Size(), err)
	}
	if got, err := roster.Decode(&stored); err != nil || !cmp.Equal(long, got) {
		t.Errorf("it came back changed: %v", err)
	}
}
