package addon

import (
	"strings"
	"testing"

	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	"sigs.k8s.io/yaml"
)

func parse[T any](t *testing.T, document string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(document), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestABadConfigurationIsAnErrorThatNamesIt(t *testing.T) {
	template, err := readAgentObjects()
	if err != nil {
		t.Fatal(err)
	}
	for config, want := range map[string]string{
		`customizedVariables: [{name: logLevel, value: loud}]`:                                              `logLevel is "loud"`,
		`customizedVariables: [{name: logEncoder, value: "json\n--x"}]`:                                     "use console or json",
		`customizedVariables: [{name: extraKinds, value: '*'}]`:                                             "plural names",
		`customizedVariables: [{name: extraKinds, value: pods/exec}]`:                                       "plural names",
		`customizedVariables: [{name: extraKinds, value: 'secrets.'}]`:                                      "plural names",
		`customizedVariables: [{name: extraKinds, value: 'a.example.com,secrets'}]`:                         "never reads Secrets",
		`customizedVariables: [{name: imagePullSecret, value: 'A B'}]`:                                      "name of a Secret",
		`nodePlacement: {nodeSelector: {'a b': c}}`:                                                         "nodeSelector",
		`nodePlacement: {tolerations: [{key: a, operator: Exists, value: b}]}`:                              "tolerations[0]",
		`proxyConfig: {httpsProxy: 'proxy:3128'}`:                                                           "not a URL",
		`proxyConfig: {caBundle: bm8=}`:                                                                     "no PEM certificate",
		`registries: [{mirror: 'https://mirror', source: ''}]`:                                              "no image name",
		`resourceRequirements: [{containerID: '*:*:*', resources: {requests: {cpu: 2}, limits: {cpu: 1}}}]`: "over the limit",
		`customizedVariables: [{name: ofAnotherAddOn, value: x}]`:                                           "",
	} {
		err := template.forCluster("east", &addonv1alpha1.ManagedClusterAddOn{}, "image:v1").configure(parse[addonv1alpha1.AddOnDeploymentConfigSpec](t, config))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v; want %q", config, err, want)
		}
	}
	if len(template.container().Args) != 3 {
		t.Errorf("one cluster's configuration changed the template: %q", template.container().Args)
	}
}

func TestOnlyAConfigurationThatAnAdministratorNamedIsFollowed(t *testing.T) {
	const kind = "group: addon.open-cluster-management.io, resource: addondeploymentconfigs"
	hubWide := parse[*addonv1alpha1.ClusterManagementAddOn](t, `spec: {supportedConfigs: [{`+kind+`, defaultConfig: {name: default}}],
  installStrategy: {placements: [{configs: [{`+kind+`, name: placed}]}]}}`)
	for addOn, want := range map[string]string{
		`{}`: "default",
		`spec: {configs: [{` + kind + `, name: own}]}`:                                       "own",
		`status: {configReferences: [{` + kind + `, desiredConfig: {name: placed}}]}`:        "placed",
		`status: {configReferences: [{` + kind + `, desiredConfig: {name: someone-elses}}]}`: "default",
	} {
		if got := referenceOf(parse[*addonv1alpha1.ManagedClusterAddOn](t, addOn), hubWide); got.Name != want {
			t.Errorf("%s follows %q; want %q", addOn, got.Name, want)
		}
	}
}
