// Package install puts the add-on on a hub, upgrades it, and takes it off again.
package install

import (
	"cmp"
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
)

// Options are what a run names. What it leaves empty stays as it is installed, or else as it is shipped.
type Options struct {
	Image string
	// PullSecrets replace the installed ones unless nil.
	PullSecrets  []string
	ManagerFlags []Flag
	// Namespace is the manager's. Any but the default must exist, and is never deleted.
	Namespace string
	// ArgoCDNamespaces are added to the installed ones, in which a clean-up may be under way.
	ArgoCDNamespaces []string
	// VerifyApprover adds the admission policy under which an approval must name whoever writes it.
	VerifyApprover bool
}

// Flag is one of the manager's flags, without its dashes.
type Flag struct{ Name, Value string }

var imageName = regexp.MustCompile(`^[A-Za-z0-9\[][\w.\[\]:-]*(/[a-z0-9][a-z0-9._-]*)*(:\w[\w.-]{0,127})?(@sha256:[0-9a-f]{64})?$`)

// Validate needs no hub.
func (o Options) Validate() error {
	if o.Image != "" && !imageName.MatchString(o.Image) {
		return fmt.Errorf("--image is %q: use a name such as registry.example.com/failover-cleanup:v1, or one that ends in @sha256:DIGEST", o.Image)
	}
	if o.ArgoCDNamespaces != nil && len(o.ArgoCDNamespaces) == 0 {
		return errors.New("--argocd-namespace is empty: name the namespace that holds your ApplicationSets")
	}
	for _, name := range slices.Concat(o.ArgoCDNamespaces, o.PullSecrets, []string{cmp.Or(o.Namespace, DefaultNamespace)}) {
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			return fmt.Errorf("%q is not a valid name for a namespace or a Secret", name)
		}
	}
	return nil
}

// Objects gives what a hub should hold after a run, in the order to create it. For a new hub, present is empty.
func Objects(options Options, present Present) ([]*unstructured.Unstructured, error) {
	options.Namespace = cmp.Or(options.Namespace, present.namespace, DefaultNamespace)
	if present.manager != nil && options.Namespace != present.namespace {
		return nil, fmt.Errorf("the manager runs in namespace %s, and a second in %s would work against it; leave out -n, or uninstall first",
			present.namespace, options.Namespace)
	}
	argoCDNamespaces := slices.Compact(slices.Sorted(slices.Values(slices.Concat(options.ArgoCDNamespaces, present.argoCDNamespaces))))
	if len(argoCDNamespaces) == 0 {
		argoCDNamespaces = []string{DefaultArgoCDNamespace}
	}
	shipped, err := shippedObjects(baseFolder)
	if err == nil && (options.VerifyApprover || present.verifiesApprover) {
		var policy []*unstructured.Unstructured
		policy, err = shippedObjects(approverFolder)
		shipped = append(shipped, policy...)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the embedded manifests: %w", err)
	}
	var objects []*unstructured.Unstructured
	for _, o := range shipped {
		if err := errors.Join(present.keepIn(o), options.adapt(o)); err != nil {
			return nil, fmt.Errorf("adapting %s: %w", describe(o), err)
		}
		switch {
		case o.GetKind() == "Namespace" && options.Namespace != DefaultNamespace:
		case o.GetNamespace() == DefaultArgoCDNamespace:
			for _, namespace := range argoCDNamespaces {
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
		return edit(object, []string{"subjects"}, func(subjects *[]rbacv1.Subject) { (*subjects)[0].Namespace = o.Namespace })
	case "Deployment":
		return edit(object, []string{"spec", "template", "spec"}, o.adaptManager)
	}
	return nil
}

func (o Options) adaptManager(pod *corev1.PodSpec) {
	if o.PullSecrets != nil {
		pod.ImagePullSecrets = nil
	}
	for _, name := range o.PullSecrets {
		pod.ImagePullSecrets = append(pod.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
	manager := &pod.Containers[slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == "manager" })]
	if o.Image != "" {
		agentImage := corev1.EnvVar{Name: "AGENT_IMAGE", Value: o.Image}
		manager.Image = o.Image
		manager.Env[slices.IndexFunc(manager.Env, func(v corev1.EnvVar) bool { return v.Name == agentImage.Name })] = agentImage
	}
	for _, flag := range o.ManagerFlags {
		manager.Args = flag.setIn(manager.Args)
	}
}

// setIn replaces the flag however a person has written it: with "=", as two words, or more than once.
func (f Flag) setIn(args []string) []string {
	name, wanted := "--"+f.Name, "--"+f.Name+"="+f.Value
	var result []string
	for i := 0; i < len(args); i++ {
		given, _, hasValue := strings.Cut(args[i], "=")
		if given != name {
			result = append(result, args[i])
			continue
		}
		if !hasValue && i+1 < len(args) && !strings.HasPrefix(args[i+1], "--") {
			i++
		}
		if !slices.Contains(result, wanted) {
			result = append(result, wanted)
		}
	}
	if !slices.Contains(result, wanted) {
		result = append(result, wanted)
	}
	return result
}

// edit changes one field as its Go type.
func edit[T any](object *unstructured.Unstructured, path []string, change func(*T)) error {
	var typed struct {
		Value T `json:"value"`
	}
	value, _, err := unstructured.NestedFieldNoCopy(object.Object, path...)
	if err = errors.Join(err, runtime.DefaultUnstructuredConverter.FromUnstructured(map[string]any{"value": value}, &typed)); err != nil {
		return err
	}
	change(&typed.Value)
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
