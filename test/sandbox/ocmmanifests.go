package sandbox

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

const (
	ocmHubNamespace     = "open-cluster-management-hub"
	klusterletNamespace = "open-cluster-management-agent"

	ocmHubManifests     = "manifests/cluster-manager/hub/"
	klusterletManifests = "manifests/klusterlet/"
)

// The files of OCM's manifests/ that its operator would apply in the default mode, less the Deployments and Services.
var (
	ocmHubCRDs = []string{ocmHubManifests + "crds/*.open-cluster-management.io_*.yaml"}
	ocmHubRBAC = under(ocmHubManifests,
		"registration/*serviceaccount.yaml", "registration/*clusterrole*.yaml", "placement/*.yaml",
		"addon-manager/serviceaccount.yaml", "addon-manager/webhook-serviceaccount.yaml", "addon-manager/*clusterrole*.yaml",
		"work/webhook-serviceaccount.yaml", "work/*-clusterrole*.yaml")
	ocmWebhooks    = under(ocmHubManifests, "registration/webhook-*configuration.yaml", "work/webhook-*configuration.yaml")
	klusterletCRDs = under(klusterletManifests, "managed/*_appliedmanifestworks.crd.yaml", "managed/*_clusterclaims.crd.yaml")
	klusterletRBAC = under(klusterletManifests, "*/klusterlet-*serviceaccount.yaml", "managed/klusterlet-*role*.yaml", "management/klusterlet-*role*.yaml")
)

var ocmAssets = assets{
	variable: "OCM_ASSETS",
	holds:    "the programs registration, work, addon and placement, built from open-cluster-management-io/ocm, and a copy of its manifests/",
	programs: []string{"registration", "work", "addon", "placement"},
	files:    slices.Concat(ocmHubCRDs, ocmHubRBAC, ocmWebhooks, klusterletCRDs, klusterletRBAC),
}

func under(dir string, patterns ...string) []string {
	for i, pattern := range patterns {
		patterns[i] = dir + pattern
	}
	return patterns
}

// realOCM runs the programs in a folder, each under the service account that OCM's manifests give it.
type realOCM struct{ dir string }

// render fills in OCM's templates. A value that is not named here is false.
func (o realOCM) render(c *Cluster, patterns ...string) ([]*unstructured.Unstructured, error) {
	source, err := readAll(o.dir, patterns...)
	if err != nil {
		return nil, err
	}
	parsed, err := template.New(filepath.Join(o.dir, patterns[0])).Parse(source)
	if err != nil {
		return nil, err
	}
	authority, webhook := base64.StdEncoding.EncodeToString(c.admin.CAData), map[string]int{"Port": 443}
	var text strings.Builder
	err = parsed.Execute(&text, map[string]any{
		"ClusterManagerName": "cluster-manager", "ClusterManagerNamespace": ocmHubNamespace, "Labels": map[string]string{},
		"KlusterletName": "klusterlet", "KlusterletNamespace": klusterletNamespace, "AgentNamespace": klusterletNamespace,
		"RegistrationServiceAccount": registrationAccount, "WorkServiceAccount": workAccount,
		"RegistrationAPIServiceCABundle": authority, "WorkAPIServiceCABundle": authority, "AddonAPIServiceCABundle": authority,
		"RegistrationWebhook": webhook, "WorkWebhook": webhook, "AddonWebhook": webhook,
	})
	if err != nil {
		return nil, err
	}
	objects, err := kube.Parse(text.String())
	for _, object := range objects {
		// OCM's operator takes a key that ends in a dash as one to remove.
		annotations := object.GetAnnotations()
		maps.DeleteFunc(annotations, func(key, _ string) bool { return strings.HasSuffix(key, "-") })
		object.SetAnnotations(annotations)
	}
	return objects, err
}

// serviceAccount gives the name of the account in one of the hub's manifests.
func (o realOCM) serviceAccount(hub *Cluster, file string) (string, error) {
	objects, err := o.render(hub, ocmHubManifests+file)
	if err != nil || len(objects) == 0 {
		return "", cmp.Or(err, fmt.Errorf("%s is empty", file))
	}
	return objects[0].GetName(), nil
}

// toLoopback points each webhook in a manifest at the port that stands for its Service, since the sandbox has no Services.
func toLoopback(value any, ports map[string]string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			toLoopback(item, ports)
		}
	case map[string]any:
		name, _, _ := unstructured.NestedString(value, "service", "name")
		if path, _, _ := unstructured.NestedString(value, "service", "path"); ports[name] != "" {
			delete(value, "service")
			value["url"] = "https://127.0.0.1:" + ports[name] + path
		}
		for _, item := range value {
			toLoopback(item, ports)
		}
	}
}
