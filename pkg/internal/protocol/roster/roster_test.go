package roster_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
)

func TestAVersion1RosterOpensWholeAndABrokenOneNotAtAll(t *testing.T) {
	const stored = `{"version":1,"tracking":{"gitops":{"method":"label","labelKey":"k","installationID":"i"}},"workloads":[{"id":"0123456789abcdef",` +
		`"application":"shop-east","argocd":"gitops","namespace":"shop","volumeGroup":"shop/drpc","actionStart":"2026-01-01T00:00:00Z","pinned":true,"probe":7}]}`
	want := roster.New()
	want.Add(roster.Listed{ID: "0123456789abcdef", ActionStart: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), Pinned: true, Question: v1alpha1.Question{
		Kind: v1alpha1.KindApplicationSet, Application: "shop-east", DeployerNamespace: "gitops", Namespaces: []string{"shop"}, VolumeGroup: "shop/drpc",
		Tracking: v1alpha1.Tracking{Method: "label", LabelKey: "k", InstallationID: "i"},
	}})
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
		long.Add(roster.Listed{ID: fmt.Sprintf("%016x", i), Question: v1alpha1.Question{
			Kind: v1alpha1.KindApplicationSet, Application: fmt.Sprint("workload-", i), DeployerNamespace: "openshift-gitops", Namespaces: []string{""},
		}})
	}
	var stored corev1.ConfigMap
	if err := long.Encode(&stored); err != nil || stored.Size() > 1<<20 || stored.Data != nil {
		t.Fatalf("%d bytes, %v", stored.Size(), err)
	}
	if got, err := roster.Decode(&stored); err != nil || !cmp.Equal(long, got) {
		t.Errorf("it came back changed: %v", err)
	}
}

// An agent of the first release reads only `version` and `workloads`, and would say Gone of any entry there that it cannot find.
func TestOtherKindsStandWhereTheFirstAgentDoesNotLook(t *testing.T) {
	list := roster.New()
	list.Add(roster.Listed{ID: "0123456789abcdef", Pinned: true, Question: v1alpha1.Question{Kind: v1alpha1.KindDiscovered, Application: "ledger"}})
	var stored corev1.ConfigMap
	if err := list.Encode(&stored); err != nil || !strings.HasPrefix(stored.Data["roster.json"], `{"version":1,"tracking":{},"workloads":[],"others":[{`) {
		t.Fatalf("got %v, %v", stored.Data, err)
	}
	if got, err := roster.Decode(&stored); err != nil || !cmp.Equal(list.All(), got.All()) {
		t.Errorf("it came back changed: %v", err)
	}
}
