package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
)

// CRDs is some CRDs of one upstream, taken from its module when needed. None is committed.
type CRDs struct {
	module, dependency string
	patterns           []string
}

const (
	ocmAPI   = "open-cluster-management.io/api"
	ramenAPI = "github.com/ramendr/ramen/api"
	argoCD   = "github.com/argoproj/argo-cd/v3"
)

// The upstreams' CRDs.
var (
	OCMCRDs = CRDs{"", ocmAPI, []string{
		"addon/v1alpha1/*_0[012]_*crd.yaml", "cluster/v1/*crd.yaml", "cluster/v1beta1/*crd.yaml", "cluster/v1beta2/*crd.yaml", "work/v1/*_manifestworks.crd.yaml",
	}}
	appliedWorkCRD  = CRDs{"", ocmAPI, []string{"work/v1/*_appliedmanifestworks.crd.yaml"}}
	ArgoCDCRDs      = CRDs{"argocd", argoCD, []string{"manifests/crds/*-crd.yaml"}}
	policyHubCRDs   = CRDs{"policy", "open-cluster-management.io/governance-policy-propagator", []string{"deploy/crds/*.yaml"}}
	PolicyCRD       = CRDs{"policy", "open-cluster-management.io/governance-policy-propagator", []string{"deploy/crds/*_policies.yaml"}}
	configPolicyCRD = CRDs{"policy", "open-cluster-management.io/config-policy-controller", []string{"deploy/crds/*_configurationpolicies.yaml"}}
)

var sourceDirs sync.Map

func (c CRDs) dir(ctx context.Context) (string, error) {
	once, _ := sourceDirs.LoadOrStore(c.dependency, sync.OnceValues(func() (string, error) {
		dir, err := programs.Source(ctx, c.module, c.dependency)
		if err != nil || c.dependency != ramenAPI {
			return dir, err
		}
		return generateRamenCRDs(ctx, filepath.Base(dir))
	}))
	return once.(func() (string, error))()
}

// generateRamenCRDs works from the API types, since Ramen's API module has no manifests.
func generateRamenCRDs(ctx context.Context, version string) (string, error) {
	generator, err := programs.ControllerGen.Path(ctx)
	if err != nil {
		return "", err
	}
	return programs.Cached("tools", "ramen-"+version, func(target string) error {
		cmd := exec.CommandContext(ctx, generator, "crd:generateEmbeddedObjectMeta=true,maxDescLen=0", "paths="+ramenAPI+"/v1alpha1", "output:crd:dir="+target)
		cmd.Dir = programs.Root()
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
		return nil
	})
}

// InstallCRDs installs the CRDs, and waits until they are served.
func (c *Cluster) InstallCRDs(ctx context.Context, sets ...CRDs) error {
	var documents string
	for _, set := range sets {
		dir, err := set.dir(ctx)
		if err != nil {
			return err
		}
		more, err := readAll(dir, set.patterns...)
		if err != nil {
			return err
		}
		documents += more
	}
	return c.ApplyCRDs(ctx, documents)
}

// readAll gives the files in a folder that match the patterns, as one YAML stream. Each pattern must match.
func readAll(dir string, patterns ...string) (string, error) {
	var documents strings.Builder
	for _, pattern := range patterns {
		files, _ := fs.Glob(os.DirFS(dir), pattern)
		if len(files) == 0 {
			return "", fmt.Errorf("%s has no %s", dir, pattern)
		}
		for _, file := range files {
			data, err := os.ReadFile(filepath.Join(dir, file))
			if err != nil {
				return "", err
			}
			documents.WriteString("\n---\n" + string(data))
		}
	}
	return documents.String(), nil
}

// ApplyCRDs applies a YAML stream of CRDs, and waits until they are served.
func (c *Cluster) ApplyCRDs(ctx context.Context, documents string) error {
	crds, err := kube.Parse(documents)
	if err != nil {
		return err
	}
	return c.createCRDs(ctx, crds)
}

func (c *Cluster) createCRDs(ctx context.Context, crds []*unstructured.Unstructured) error {
	for _, crd := range crds {
		delete(crd.Object, "status")
		if err := client.IgnoreAlreadyExists(c.Create(ctx, crd)); err != nil {
			return err
		}
	}
	return c.await(ctx, "kube-apiserver", func(context.Context) (err error) {
		for _, crd := range crds {
			versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
			version, _, _ := unstructured.NestedString(versions[0].(map[string]any), "name")
			_, kindErr := c.RESTMapper().KindFor(schema.ParseGroupResource(crd.GetName()).WithVersion(version))
			err = errors.Join(err, kindErr)
		}
		return err
	})
}

// BareCRD is a namespaced CRD with no schema, for a kind whose own module is not at hand.
func BareCRD(group, version, kind, plural string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[4]s.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[4]s}
  versions: [{name: %[2]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`, group, version, kind, plural)
}
