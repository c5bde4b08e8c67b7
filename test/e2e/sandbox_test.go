package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

func TestTheSandboxRendersHelmAndKustomize(t *testing.T) {
	f, name := beside(t), unique("render")
	repository := f.NewRepository(name)
	repository.Commit(map[string]string{
		"helm/Chart.yaml":              "{apiVersion: v2, name: chart, version: 1.0.0}",
		"helm/templates/map.yaml":      "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}-made",
		"kustomize/kustomization.yaml": "{configMapGenerator: [{name: " + name + "-kustomize-made}], generatorOptions: {disableNameSuffixHash: true}}",
	})
	for _, tool := range []string{"helm", "kustomize"} {
		app := name + "-" + tool
		f.Apply(f.Hub, `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: `+app+`, namespace: openshift-gitops},
  spec: {project: default, source: {repoURL: '`+repository.URL()+`', path: `+tool+`}, destination: {name: west, namespace: default}, syncPolicy: {automated: {}}}}`)
		t.Cleanup(func() { f.Delete(f.Hub, scenario.App(app)) })
		f.AwaitSynced(app, "Healthy")
		f.Must(want(f.Exists(f.West, kube.Named(&corev1.ConfigMap{}, "default", app+"-made")), "%s rendered no ConfigMap", tool))
	}
}
