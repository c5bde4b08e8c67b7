package cache

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

// Clients reach the agent's own cluster.
type Clients struct {
	Kube     kubernetes.Interface
	Metadata metadata.Interface
	Dynamic  dynamic.Interface
	// ExtraKinds are watched besides those that every agent reads.
	ExtraKinds []schema.GroupResource
}

// Connect makes the clients. It sends no request.
func Connect(config *rest.Config, extraKinds []schema.GroupResource) (*Clients, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst = 200, 400
	// A configured proxy is the way to the hub, not to this cluster.
	config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	kube, kubeErr := kubernetes.NewForConfig(config)
	metadataClient, metadataErr := metadata.NewForConfig(config)
	dynamicClient, dynamicErr := dynamic.NewForConfig(config)
	if err := errors.Join(kubeErr, metadataErr, dynamicErr); err != nil {
		return nil, err
	}
	return &Clients{Kube: kube, Metadata: metadataClient, Dynamic: dynamicClient, ExtraKinds: extraKinds}, nil
}

// AgentAsOwner gives the owners with which an object in the agent's namespace goes when the add-on does.
func AgentAsOwner(ctx context.Context, cluster coreclient.ServiceAccountsGetter, namespace string) ([]metav1.OwnerReference, error) {
	account, err := cluster.ServiceAccounts(namespace).Get(ctx, v1alpha1.AddOnName+"-agent", metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return []metav1.OwnerReference{{APIVersion: "v1", Kind: "ServiceAccount", Name: account.Name, UID: account.UID}}, nil
}
