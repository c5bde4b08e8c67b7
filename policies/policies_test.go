package policies

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes/scheme"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"open-cluster-management.io/config-policy-controller/pkg/dryrun"
	"sigs.k8s.io/yaml"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

const mappings = `
- {group: cleanup.open-cluster-management.io, version: v1alpha1, kind: OrphanedWorkload, plural: orphanedworkloads, singular: orphanedworkload, scope: root, verbs: [get, list, watch]}
- {group: rbac.authorization.k8s.io, version: v1, kind: ClusterRoleBinding, plural: clusterrolebindings, singular: clusterrolebinding, scope: root, verbs: [get, list, watch]}
- {group: apps, version: v1, kind: Deployment, plural: deployments, singular: deployment, scope: namespace, verbs: [get, list, watch]}
- {group: "", version: v1, kind: Namespace, plural: namespaces, singular: namespace, scope: root, verbs: [get, list, watch]}
`

// With our version of controller-runtime, dryrun's fake client panics on a policy that has no selector. Neither
// Policy uses one: the first is about a cluster-scoped kind, and the second names its namespace.
const unusedSelector = "namespaceSelector: {matchLabels: {unused: x}}\n        "

func orphan(name string) string {
	return "---\n{apiVersion: cleanup.open-cluster-management.io/v1alpha1, kind: OrphanedWorkload, metadata: {name: " + name + "}}\n"
}

func agent(status string) string {
	return `---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: 'failover-cleanup:agent'},
  subjects: [{kind: ServiceAccount, name: failover-cleanup-agent, namespace: chosen}]}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: failover-cleanup-agent, namespace: chosen}, status: {` + status + `}}
`
}

func TestThePoliciesJudgeAClustersObjects(t *testing.T) {
	// dryrun's client can list only the kinds that client-go's scheme knows.
	if err := v1alpha1.AddToScheme(scheme.Scheme); err != nil {
		t.Fatal(err)
	}
	for _, row := range []struct {
		policy, objects string
		compliant       bool
		says            string
	}{
		{"no-orphans.yaml", "", true, "missing as expected"},
		{"no-orphans.yaml", orphan("shop-east") + orphan("till-east"), false, "[shop-east, till-east] found"},
		{"agent-sees.yaml", agent("readyReplicas: 1"), true, "found as specified in namespace chosen"},
		{"agent-sees.yaml", agent("unavailableReplicas: 1"), false, "not as specified"},
		{"agent-sees.yaml", "", false, "not found"},
	} {
		dir := t.TempDir()
		policy, objects, mappingsFile := filepath.Join(dir, "policy.yaml"), filepath.Join(dir, "objects.yaml"), filepath.Join(dir, "mappings.yaml")
		shipped, err := os.ReadFile(row.policy)
		err = errors.Join(err, os.WriteFile(policy, bytes.Replace(shipped, []byte("severity:"), []byte(unusedSelector+"severity:"), 1), 0o600), os.WriteFile(mappingsFile, []byte(mappings), 0o600),
			os.WriteFile(objects, []byte("# The cluster.\napiVersion: v1\nkind: Namespace\nmetadata: {name: chosen}\n"+row.objects), 0o600))
		if err != nil {
			t.Fatal(err)
		}
		var out bytes.Buffer
		cmd := new(dryrun.DryRunner).GetCmd()
		cmd.SetOut(&out)
		cmd.SetErr(&out)
		cmd.SetArgs([]string{"--policy", policy, "--mappings-file", mappingsFile, "--no-colors", objects})
		// dryrun leaves a watcher behind that logs as it ends, and the next run replaces the logger. This waits for it.
		synctest.Test(t, func(*testing.T) { err = cmd.Execute() })
		if (err == nil) != row.compliant || err != nil && !errors.Is(err, dryrun.ErrNonCompliant) || !strings.Contains(out.String(), row.says) {
			t.Errorf("%s gave %v; want %q in:\n%s", row.policy, err, row.says, &out)
		}
	}
}

func TestThePoliciesOnlyInformAndShowInTheConsole(t *testing.T) {
	for _, file := range []string{"no-orphans.yaml", "agent-sees.yaml"} {
		var policy metav1.PartialObjectMetadata
		data, err := os.ReadFile(file)
		if err = errors.Join(err, yaml.Unmarshal(data, &policy)); err != nil || bytes.Count(data, []byte("remediationAction: inform")) != 2 {
			t.Errorf("%s does not only inform (%v)", file, err)
		}
		for _, key := range []string{"standards", "categories", "controls", "description"} {
			if policy.Annotations["policy.open-cluster-management.io/"+key] == "" {
				t.Errorf("%s has no %s", file, key)
			}
		}
	}
}

// The scheduler's stand-in knows no taints, so the Placement is read here as the real one would read it.
func TestThePlacementSelectsClustersWithTheAddOnThroughAnOutage(t *testing.T) {
	var placement clusterv1beta1.Placement
	data, err := os.ReadFile("placement.yaml")
	if err = errors.Join(err, yaml.UnmarshalStrict(bytes.Split(data, []byte("---\n"))[1], &placement)); err != nil {
		t.Fatal(err)
	}
	selector, err := metav1.LabelSelectorAsSelector(&placement.Spec.Predicates[0].RequiredClusterSelector.LabelSelector)
	if err != nil || selector.Matches(labels.Set{}) || !selector.Matches(labels.Set{"feature.open-cluster-management.io/addon-failover-cleanup": "unreachable"}) {
		t.Errorf("the selector is %v, %v", selector, err)
	}
	for i, taint := range []string{clusterv1.ManagedClusterTaintUnreachable, clusterv1.ManagedClusterTaintUnavailable} {
		if got := placement.Spec.Tolerations[i]; got != (clusterv1beta1.Toleration{Key: taint, Operator: clusterv1beta1.TolerationOpExists}) {
			t.Errorf("%s is tolerated as %+v", taint, got)
		}
	}
}
