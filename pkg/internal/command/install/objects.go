// Package install puts the add-on on a hub, and takes it off again.
package install

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"
)

// What the manifests say unless asked otherwise.
const (
	DefaultNamespace       = "failover-cleanup"
	DefaultArgoCDNamespace = "openshift-gitops"
	DefaultImage           = "failover-cleanup:latest"
)

// Options are the choices of an install.
type Options struct {
	Image       string
	PullSecrets []string
	Mode        string
	// Namespace is the manager's. Any but the default must exist, and is never deleted.
	Namespace        string
	ArgoCDNamespaces []string
}

var imageName = regexp.MustCompile(`^[A-Za-z0-9\[][\w.\[\]:-]*(/[a-z0-9][a-z0-9._-]*)*(:\w[\w.-]{0,127})?(@sha256:[0-9a-f]{64})?$`)

func (o Options) validate() error {
	if !imageName.MatchString(o.Image) {
		return fmt.Errorf("--image is %q: use a name such as registry.example.com/failover-cleanup:v1, or one that ends in @sha256:DIGEST", o.Image)
	}
	if len(o.ArgoCDNamespaces) == 0 {
		return errors.New("--argocd-namespace is empty: name the namespace that holds your ApplicationSets")
	}
	for _, name := range slices.Concat(o.ArgoCDNamespaces, o.PullSecrets, []string{o.Namespace}) {
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			return fmt.Errorf("%q is not a valid name for a namespace or a Secret", name)
		}
	}
	return nil
}

// Objects gives the objects of the kustomization in manifests/, with the options applied, in the order to create them.
func Objects(options Options) ([]*unstructured.Unstructured, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	shipped, err := readKustomization()
	if err != nil {
		return nil, fmt.Errorf("reading the embedded manifests: %w", err)
	}
	var objects []*unstructured.Unstructured
	for _, o := range shipped {
		if err := options.adapt(o); err != nil {
			return nil, fmt.Errorf("adapting %s %s: %w", o.GetKind(), o.GetName(), err)
		}
		switch {
		case o.GetKind() == "Namespace" && options.Namespace != DefaultNamespace:
		case o.GetNamespace() == DefaultArgoCDNamespace:
			for _, namespace := range slices.Compact(slices.Sorted(slices.Values(options.ArgoCDNamespaces))) {
				objects = append(objects, o.DeepCopy())
				objects[len(objects)-1].SetNamespace(namespace)
			}
		case o.GetNamespace() == DefaultNamespace:
			o.SetNamespace(options.Namespace)
			fallthrough
		default:
			objects = append(objects, o)
		}
	}
	return objects, nil
}

func (o Options) adapt(object *unstructured.Unstructured) error {
	switch object.GetKind() {
	case "RoleBinding", "ClusterRoleBinding":
		return change(object, []string{"subjects"}, func(subjects *[]rbacv1.Subject) { (*subjects)[0].Namespace = o.Namespace })
	case "Deployment":
		return change(object, []string{"spec", "template", "spec"}, func(pod *corev1.PodSpec) {
			for _, name := range o.PullSecrets {
				pod.ImagePullSecrets = append(pod.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
			}
			manager := &pod.Containers[0]
			manager.Image = o.Image
			manager.Env[slices.IndexFunc(manager.Env, func(v corev1.EnvVar) bool { return v.Name == "AGENT_IMAGE" })].Value = o.Image
			manager.Args[slices.IndexFunc(manager.Args, func(arg string) bool { return strings.HasPrefix(arg, "--mode=") })] = "--mode=" + o.Mode
		})
	}
	return nil
}

// change edits one field as its Go type.
func change[T any](object *unstructured.Unstructured, path []string, edit func(*T)) error {
	var typed struct {
		Value T `json:"value"`
	}
	value, _, err := unstructured.NestedFieldNoCopy(object.Object, path...)
	if err = errors.Join(err, runtime.DefaultUnstructuredConverter.FromUnstructured(map[string]any{"value": value}, &typed)); err != nil {
		return err
	}
	edit(&typed.Value)
	edited, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&typed)
	return errors.Join(err, unstructured.SetNestedField(object.Object, edited["value"], path...))
}

// Print writes the objects as a YAML stream.
func Print(out io.Writer, objects []*unstructured.Unstructured) error {
	for _, o := range objects {
		data, err := yaml.Marshal(o)
		if err == nil {
			_, err = fmt.Fprintf(out, "---\n%s", data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
