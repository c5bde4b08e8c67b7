package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

func object(t *testing.T, document string) *unstructured.Unstructured {
	t.Helper()
	o := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(document), o); err != nil {
		t.Fatal(err)
	}
	return o
}

func customized(t *testing.T) Present {
	t.Helper()
	return Present{
		namespace: "dr", argoCDNamespaces: []string{"argocd"},
		addOn: object(t, `{kind: ClusterManagementAddOn, spec: {installStrategy: {type: Placements}}}`),
		manager: object(t, `{kind: Deployment, spec: {replicas: 0, template: {spec: {imagePullSecrets: [{name: pull}], containers: [
  {name: sidecar, image: sidecar},
  {name: manager, image: 'old:v1', args: [manager, --mode, manual, --guard-policies=false], resources: {limits: {memory: 2Gi}},
   env: [{name: AGENT_IMAGE, value: 'old:v1'}]}]}}}}`),
	}
}

func planned(t *testing.T, options Options, present Present, kind string) []*unstructured.Unstructured {
	t.Helper()
	objects, err := Objects(options, present)
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetKind() != kind })
}

func plannedManager(t *testing.T, options Options) (manager appsv1.Deployment) {
	t.Helper()
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(planned(t, options, customized(t), "Deployment")[0].Object, &manager); err != nil {
		t.Fatal(err)
	}
	return manager
}

func TestAnUpgradeChangesOnlyTheImage(t *testing.T) {
	deployment := plannedManager(t, Options{Image: "new:v2"})
	pod := deployment.Spec.Template.Spec
	sidecar, manager := pod.Containers[0], pod.Containers[1]
	if manager.Image != "new:v2" || manager.Env[0].Value != "new:v2" || sidecar.Image != "sidecar" {
		t.Errorf("the images are %s, %v and %s", manager.Image, manager.Env, sidecar.Image)
	}
	if want := []string{"manager", "--mode", "manual", "--guard-policies=false"}; !slices.Equal(manager.Args, want) {
		t.Errorf("the flags are %q", manager.Args)
	}
	if deployment.Namespace != "dr" || *deployment.Spec.Replicas != 0 || len(pod.ImagePullSecrets) != 1 || manager.Resources.Limits.Memory().String() != "2Gi" {
		t.Errorf("a setting was lost: %+v", deployment)
	}
	if manager.ReadinessProbe == nil {
		t.Error("what only the release has was not added")
	}
	addOn := planned(t, Options{}, customized(t), "ClusterManagementAddOn")[0]
	if strategy, _, _ := unstructured.NestedString(addOn.Object, "spec", "installStrategy", "type"); strategy != "Placements" {
		t.Errorf("the install strategy is %s", strategy)
	}
}

func TestWhatARunNamesReplacesTheInstalledValue(t *testing.T) {
	pod := plannedManager(t, Options{PullSecrets: []string{}, ManagerFlags: []Flag{{"mode", "report"}}}).Spec.Template.Spec
	if manager := pod.Containers[1]; manager.Image != "old:v1" || manager.Args[1] != "--mode=report" || len(pod.ImagePullSecrets) > 0 {
		t.Errorf("got %+v", pod)
	}
}

func TestAFlagIsReplacedHoweverItWasWritten(t *testing.T) {
	for args, want := range map[string]string{
		"manager":                                 "manager --mode=report",
		"manager --mode=manual --x":               "manager --mode=report --x",
		"manager --mode manual --x":               "manager --mode=report --x",
		"manager --mode=manual --x --mode manual": "manager --mode=report --x",
		"manager --modest=1":                      "manager --modest=1 --mode=report",
	} {
		if got := strings.Join(Flag{"mode", "report"}.setIn(strings.Fields(args)), " "); got != want {
			t.Errorf("%s became %s", args, got)
		}
	}
}

func TestArgoCDNamespacesAreAddedAndNeverDropped(t *testing.T) {
	for _, c := range []struct {
		named   []string
		present Present
		want    []string
	}{
		{want: []string{DefaultArgoCDNamespace}},
		{present: customized(t), want: []string{"argocd"}},
		{named: []string{"team", "argocd"}, present: customized(t), want: []string{"argocd", "team"}},
		{named: []string{"team"}, present: customized(t), want: []string{"argocd", "team"}},
	} {
		var got []string
		for _, role := range planned(t, Options{ArgoCDNamespaces: c.named}, c.present, "Role") {
			if role.GetName() == "failover-cleanup:argocd" {
				got = append(got, role.GetNamespace())
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("naming %q gave %q; want %q", c.named, got, c.want)
		}
	}
}

func TestASecondManagerIsRefused(t *testing.T) {
	if _, err := Objects(Options{Namespace: "other"}, customized(t)); err == nil || !strings.Contains(err.Error(), "runs in namespace dr") {
		t.Errorf("got %v", err)
	}
}

func TestEveryChangeGetsALine(t *testing.T) {
	before := object(t, `{kind: X, metadata: {resourceVersion: '1'}, status: {ready: 1}, rules: [{verbs: [get]}], order: [a, b],
  spec: {replicas: 2, versions: [{name: v1, schema: {a: 1}}], containers: [{name: m, image: old, args: [--a, --b]}]}}`)
	after := object(t, `{kind: X, metadata: {resourceVersion: '2'}, status: {ready: 2}, rules: [{verbs: [get]}, {verbs: [list]}], order: [b, a],
  spec: {versions: [{name: v1, schema: {a: 2}}], containers: [{name: m, image: new, args: [--a, --c], env: [{name: E, value: v}]}]}}`)
	if diff := cmp.Diff([]string{
		"order: reordered",
		`rules: added {"verbs":["list"]}`,
		"spec.containers[m].args: removed --b",
		"spec.containers[m].args: added --c",
		`spec.containers[m].env[E]: none -> {"name":"E","value":"v"}`,
		"spec.containers[m].image: old -> new",
		"spec.replicas: 2 -> none",
		"spec.versions[v1].schema: replaced",
	}, changes(before, after)); diff != "" {
		t.Error(diff)
	}
}

func TestTheHistoryIsSavedAndOverwritesNothing(t *testing.T) {
	path, said := filepath.Join(t.TempDir(), "history.json"), ""
	progress := func(object, outcome string, _ ...string) { said = object + " " + outcome }
	deleted := []*v1alpha1.FailoverCleanup{{Status: v1alpha1.FailoverCleanupStatus{History: []v1alpha1.Record{{Approval: &v1alpha1.Approval{By: "ann"}}}}}}
	if err := errors.Join(saveHistory(nil, nil, path, progress), saveHistory(deleted, nil, path, progress)); err != nil {
		t.Fatal(err)
	}
	if data, _ := os.ReadFile(path); !strings.Contains(string(data), `"approvedBy": "ann"`) || said != "the history of 1 deletion and 0 moves saved in "+path {
		t.Errorf("it said %q, and saved %s", said, data)
	}
	if err := saveHistory(deleted, nil, path, progress); !errors.Is(err, fs.ErrExist) {
		t.Errorf("saving again gave %v", err)
	}
}
