package addon

import (
	"bytes"
	"cmp"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/failover-cleanup/failover-cleanup/manifests"
)

const (
	defaultNamespace = "open-cluster-management-agent-addon"
	// The klusterlet copies this Secret into its add-on namespaces, where the cluster has one.
	klusterletPullSecret = "open-cluster-management-image-pull-credentials"
	addOnNamespaceLabel  = "addon.open-cluster-management.io/namespace"
)

// agentObjects are what a managed cluster gets. They are filled in as Go values, so no configuration is ever parsed as YAML.
type agentObjects struct {
	crd, savedCopies *unstructured.Unstructured
	account          *corev1.ServiceAccount
	clusterRole      *rbacv1.ClusterRole
	clusterBinding   *rbacv1.ClusterRoleBinding
	role             *rbacv1.Role
	binding          *rbacv1.RoleBinding
	deployment       *appsv1.Deployment
}

func readAgentObjects() (agentObjects, error) {
	var o agentObjects
	err := errors.Join(
		decode("crds/cleanup.open-cluster-management.io_orphanedworkloads.yaml", &o.crd),
		decode("crds/cleanup.open-cluster-management.io_savedcopies.yaml", &o.savedCopies),
		decode("agent/agent.yaml", &o.account, &o.clusterRole, &o.clusterBinding, &o.role, &o.binding, &o.deployment),
	)
	if err == nil {
		// Without its CRD, what was saved would go with the add-on.
		o.savedCopies.SetAnnotations(map[string]string{addonv1alpha1.DeletionOrphanAnnotationKey: ""})
	}
	return o, err
}

func decode(path string, documents ...any) error {
	data, err := manifests.Files.ReadFile(path)
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("---\n"))))
	for _, document := range documents {
		err = errors.Join(err, decoder.Decode(document))
	}
	return err
}

func (o agentObjects) forCluster(cluster string, addOn *addonv1alpha1.ManagedClusterAddOn, image string) agentObjects {
	namespace := cmp.Or(addOn.Spec.InstallNamespace, defaultNamespace) //nolint:staticcheck // It is what clusteradm sets.
	o = agentObjects{
		crd: o.crd, savedCopies: o.savedCopies, account: o.account.DeepCopy(), deployment: o.deployment.DeepCopy(),
		clusterRole: o.clusterRole.DeepCopy(), clusterBinding: o.clusterBinding.DeepCopy(), role: o.role.DeepCopy(), binding: o.binding.DeepCopy(),
	}
	o.account.Namespace, o.role.Namespace, o.binding.Namespace, o.deployment.Namespace = namespace, namespace, namespace, namespace
	o.clusterBinding.Subjects[0].Namespace, o.binding.Subjects[0].Namespace = namespace, namespace
	o.pod().ImagePullSecrets = []corev1.LocalObjectReference{{Name: klusterletPullSecret}}
	o.container().Image = image
	o.addFlag("cluster-name", cluster)
	return o
}

func (o agentObjects) pod() *corev1.PodSpec { return &o.deployment.Spec.Template.Spec }

func (o agentObjects) container() *corev1.Container { return &o.pod().Containers[0] }

func (o agentObjects) addFlag(name, value string) {
	o.container().Args = append(o.container().Args, "--"+name+"="+value)
}

func (o agentObjects) allowReading(resource schema.GroupResource) {
	o.clusterRole.Rules = append(o.clusterRole.Rules, rbacv1.PolicyRule{
		APIGroups: []string{resource.Group}, Resources: []string{resource.Resource}, Verbs: []string{"list", "watch"},
	})
}

func (o agentObjects) list() []runtime.Object {
	objects := []runtime.Object{o.crd.DeepCopy(), o.savedCopies.DeepCopy(), o.account, o.clusterRole, o.clusterBinding, o.role, o.binding, o.deployment}
	if o.account.Namespace == defaultNamespace {
		return objects
	}
	// Others may live in a chosen namespace, so it stays when the add-on goes.
	return append([]runtime.Object{&corev1.Namespace{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
		ObjectMeta: metav1.ObjectMeta{
			Name: o.account.Namespace, Labels: map[string]string{addOnNamespaceLabel: "true"},
			Annotations: map[string]string{addonv1alpha1.DeletionOrphanAnnotationKey: ""},
		},
	}}, objects...)
}
