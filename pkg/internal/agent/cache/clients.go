package cache

import (
	"errors"
	"net/http"
	"net/url"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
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
