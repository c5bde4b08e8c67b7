// Package kube is the tests' own client for one API server. It shares nothing with the product but the API types.
package kube

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1alpha1 "open-cluster-management.io/api/cluster/v1alpha1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

// Scheme has the kinds that have Go types.
var Scheme = runtime.NewScheme()

func init() {
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, v1alpha1.AddToScheme, ramenv1.AddToScheme,
		addonv1alpha1.Install, clusterv1.Install, clusterv1alpha1.Install, clusterv1beta1.Install, clusterv1beta2.Install, workv1.Install)
	utilruntime.Must(builder.AddToScheme(Scheme))
}

// API is a client, and a cache for those who watch.
type API struct {
	client.WithWatch
	Config *rest.Config
	Cache  cache.Cache
}

// Connect gives an API whose cache runs until ctx ends.
func Connect(ctx context.Context, config *rest.Config) (*API, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	direct, err := client.NewWithWatch(config, client.Options{Scheme: Scheme})
	if err != nil {
		return nil, err
	}
	watches, err := cache.New(config, cache.Options{Scheme: Scheme, Mapper: direct.RESTMapper(), DefaultTransform: cache.TransformStripManagedFields()})
	if err != nil {
		return nil, err
	}
	go func() { _ = watches.Start(ctx) }()
	watches.WaitForCacheSync(ctx)
	return &API{WithWatch: direct, Config: config, Cache: watches}, nil
}

// WithCredentials gives a client that writes as someone else, with the same cache.
func (a *API) WithCredentials(credentials rest.TLSClientConfig) (*API, error) {
	config := rest.CopyConfig(a.Config)
	config.TLSClientConfig = credentials
	direct, err := client.NewWithWatch(config, client.Options{Scheme: Scheme, Mapper: a.RESTMapper()})
	return &API{WithWatch: direct, Config: config, Cache: a.Cache}, err
}

// Parse reads a YAML stream.
func Parse(documents string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for reader := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(documents))); ; {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		o := &unstructured.Unstructured{}
		if err = errors.Join(err, utilyaml.Unmarshal(document, &o.Object)); err != nil {
			return nil, fmt.Errorf("%w in\n%s", err, document)
		}
		if len(o.Object) > 0 {
			objects = append(objects, o)
		}
	}
}

// ApplyYAML applies a YAML stream on the server's side.
func (a *API) ApplyYAML(ctx context.Context, documents string) error {
	objects, err := Parse(documents)
	if err != nil {
		return err
	}
	return a.ApplyAll(ctx, objects...)
}

// ApplyAll applies objects on the server's side.
func (a *API) ApplyAll(ctx context.Context, objects ...*unstructured.Unstructured) error {
	for _, o := range objects {
		if err := a.Apply(ctx, client.ApplyConfigurationFromUnstructured(o), client.FieldOwner("sandbox"), client.ForceOwnership); err != nil {
			return fmt.Errorf("applying %s %s: %w", o.GetKind(), o.GetName(), err)
		}
	}
	return nil
}

// Merge applies a merge patch that is written in YAML.
func (a *API) Merge(ctx context.Context, o client.Object, patch string) error {
	data, err := yaml.YAMLToJSON([]byte(patch))
	if err != nil {
		return err
	}
	return a.Patch(ctx, o, client.RawPatch(types.MergePatchType, data))
}

// Named gives o with a namespace and a name.
func Named[T client.Object](o T, namespace, name string) T {
	o.SetNamespace(namespace)
	o.SetName(name)
	return o
}

// Untyped names an object of a kind that has no Go type here.
func Untyped(kind schema.GroupVersionKind, namespace, name string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(kind)
	return Named(o, namespace, name)
}

// Kubeconfig gives a kubeconfig with one context.
func Kubeconfig(name string, config *rest.Config, namespace string) *clientcmdapi.Config {
	return &clientcmdapi.Config{
		CurrentContext: name,
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{name: {
			ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken,
			ClientCertificate: config.CertFile, ClientKey: config.KeyFile,
		}},
	}
}

// WriteKubeconfig writes a Kubeconfig to a file.
func WriteKubeconfig(path, name string, config *rest.Config, namespace string) error {
	return clientcmd.WriteToFile(*Kubeconfig(name, config, namespace), path)
}
