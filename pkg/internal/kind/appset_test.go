package kind_test

import (
	"strings"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
)

const (
	pvcTracking = "'shop-east:/PersistentVolumeClaim:shop/shop-data'"
	cascades    = "  finalizers: [resources-finalizer.argocd.argoproj.io]\n"
)

func syncOption(option string) []string {
	return []string{pvcTracking, pvcTracking + ", argocd.argoproj.io/sync-options: " + option}
}

func TestThePushModel(t *testing.T) {
	checkVariants(t, "runbook", map[string]variant{
		"deletes what Argo CD tracks":                  {nil, "[] [shop shop-data] []"},
		"leaves what is to be kept":                    {edits{"east": syncOption("Delete=false")}, "[] [shop] [shop-data]"},
		"asks for Delete=confirm":                      {edits{"east": syncOption("Delete=confirm")}, "[DeletionGuarded] [shop shop-data] []"},
		"stops at another's PVC that the VRG protects": {edits{"east": {"shop-east:/Persistent", "bank:/Persistent"}}, "[SharedResource] [shop shop-data] []"},
		"stands back for a local Application": {
			edits{"east": adding("{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {namespace: gitops, name: shop-east}}")},
			"[PullModel] [shop shop-data] []",
		},
	})
}

func TestThePushModelUsesADecisionOnlyWhereThatIsHarmless(t *testing.T) {
	for reason, changes := range map[string]edits{
		"":                    nil,
		"OCM still schedules": {"hub": {"scheduling-disable: 'true'", "scheduling-disable: 'false'"}},
		"Deletion is guarded": {"east": syncOption("Delete=confirm")},
		"already terminating": {"east": {"  name: shop-data\n", "  name: shop-data\n  deletionTimestamp: '2026-03-01T10:00:00Z'\n"}},
	} {
		v := judge.Workload(*factsOf(t, "runbook", changes))
		if (v.Method == v1alpha1.MethodPlacementDecision) != (reason == "") || !strings.Contains(v.MethodReason, reason) {
			t.Errorf("want the reason %q, got %s: %s", reason, v.Method, v.MethodReason)
		}
	}
}

func TestThePullModel(t *testing.T) {
	const secret = "  resources:\n  - {version: v1, kind: Secret, namespace: shop, name: key, status: Synced}\n  - {group: apps"
	listsSecret := []string{"  resources:\n  - {group: apps", secret}
	checkVariants(t, "pull-model", map[string]variant{
		"deletes what the local Application tracks": {nil, "[] [shop shop-data] []"},
		"and what only that lists":                  {edits{"east": listsSecret, "west": listsSecret}, "[] [shop shop-data key] []"},
		"asks when the home lacks that":             {edits{"east": listsSecret}, "[NotInLiveCopy] [shop shop-data key] []"},
		"asks when it would not cascade":            {edits{"east": {cascades, ""}}, "[DeletionGuarded] [shop shop-data] []"},
		"leaves one that no hub delivered":          {edits{"east": {"kind: AppliedManifestWork, controller", "kind: Other, controller"}}, "[PullModel] [shop shop-data] []"},
		"waits for the home's Application":          {edits{"west": {"name: shop-west\n", "name: other\n"}}, "[NoLiveCopy] [shop shop-data] []"},
	})
}

func TestThePullModelAsksEachClusterForItsOwnApplication(t *testing.T) {
	f := factsOf(t, "pull-model", nil)
	if old, home := f.Question, f.HomeQuestion; old.Application != "shop-east" || home.Application != "shop-west" ||
		old.DeployerNamespace != "openshift-gitops" || old.VolumeGroup != "shop/shop-drpc" || !f.Departed {
		t.Errorf("the questions are %+v and %+v", old, home)
	}
}

func TestALocalApplicationThatIsStuckInDeletionIsAnOrphan(t *testing.T) {
	f := factsOf(t, "pull-model", edits{"east": {cascades, cascades + "  deletionTimestamp: '2026-03-01T10:00:00Z'\n"}})
	if v := judge.Workload(*f); f.Report.State != report.Orphaned || !v.Held() || !strings.Contains(v.Reasons[0].Message, "is being deleted already") {
		t.Errorf("the report is %+v, and the reasons %v", f.Report, v.Reasons)
	}
}
