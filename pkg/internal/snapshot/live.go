package snapshot

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot/load"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
)

// Need is one resource to list.
type Need struct {
	Kind     schema.GroupVersionKind
	Resource string
	// Name and Labels narrow the list.
	Name, Labels string
}

func (n Need) resource() schema.GroupVersionResource {
	return n.Kind.GroupVersion().WithResource(n.Resource)
}

// Live is an API server. It is only ever read, a page at a time.
type Live struct {
	Config *rest.Config
	// Namespace, if set, is the only one that is read.
	Namespace string
}

// Read implements Source. A resource that the server does not have is empty; one that it refuses is unreadable.
func (l Live) Read(ctx context.Context, into load.Reader, needs []Need) (unreadable []string, err error) {
	config := rest.CopyConfig(l.Config)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	server, serverErr := discovery.NewDiscoveryClientForConfig(config)
	whole, wholeErr := dynamic.NewForConfig(config)
	partial, partialErr := metadata.NewForConfig(config)
	if err := errors.Join(serverErr, wholeErr, partialErr); err != nil {
		return nil, err
	}
	if needs == nil {
		if needs, unreadable, err = everything(server); err != nil {
			return nil, err
		}
	}
	objects := lister{namespace: l.Namespace, into: into, whole: whole, metadata: partial}
	for _, need := range needs {
		switch err := objects.list(ctx, need); {
		case err == nil, apierrors.IsNotFound(err):
		case apierrors.IsForbidden(err), apierrors.IsServiceUnavailable(err), apierrors.IsInternalError(err), apierrors.IsMethodNotSupported(err),
			apierrors.IsResourceExpired(err):
			unreadable = append(unreadable, fmt.Sprintf("cannot list %s: %v", need.resource().GroupResource(), err))
		default:
			return nil, fmt.Errorf("listing %s: %w", need.Resource, err)
		}
	}
	return unreadable, nil
}

// everything gives the resources that Argo CD would watch, since its cascade may take any of them.
func everything(server discovery.DiscoveryInterface) (needs []Need, unreadable []string, err error) {
	lists, err := discovery.ServerPreferredResources(server)
	if discovery.IsGroupDiscoveryFailedError(err) {
		failed, _ := discovery.GroupDiscoveryFailedErrorGroups(err)
		for version, cause := range failed {
			if !argocd.Ignores(schema.GroupKind{Group: version.Group}) {
				unreadable = append(unreadable, fmt.Sprintf("cannot discover %s: %v", version, cause))
			}
		}
	} else if err != nil {
		return nil, nil, err
	}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			kind := schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind)
			if slices.Contains(resource.Verbs, "list") && slices.Contains(resource.Verbs, "watch") && !argocd.Ignores(kind.GroupKind()) {
				needs = append(needs, Need{Kind: kind, Resource: resource.Name})
			}
		}
	}
	return needs, unreadable, nil
}

// lister asks for metadata alone wherever that is enough.
type lister struct {
	namespace string
	into      load.Reader
	whole     dynamic.Interface
	metadata  metadata.Interface
}

func (l lister) list(ctx context.Context, need Need) error {
	options := metav1.ListOptions{LabelSelector: need.Labels}
	if need.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", need.Name).String()
	}
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		if l.into.Whole(need.Kind.GroupKind(), need.Name) {
			return l.whole.Resource(need.resource()).Namespace(l.namespace).List(ctx, options)
		}
		return l.metadata.Resource(need.resource()).Namespace(l.namespace).List(ctx, options)
	})
	pages.PageBufferSize = 1
	return pages.EachListItem(ctx, options, func(item runtime.Object) error { return l.visit(ctx, need, item) })
}

func (l lister) visit(ctx context.Context, need Need, item runtime.Object) (err error) {
	o := &load.Object{Kind: need.Kind.GroupKind(), Version: need.Kind.Version, File: need.Resource}
	switch item := item.(type) {
	case *metav1.PartialObjectMetadata:
		// The Reader may want one object of a kind whole, by its name.
		if l.into.Whole(o.Kind, item.Name) {
			whole, err := l.whole.Resource(need.resource()).Namespace(item.Namespace).Get(ctx, item.Name, metav1.GetOptions{})
			if err != nil {
				return client.IgnoreNotFound(err)
			}
			return l.visit(ctx, need, whole)
		}
		item.ManagedFields = nil
		o.Meta = item.ObjectMeta
	case *unstructured.Unstructured:
		item.SetManagedFields(nil)
		described, _ := item.Object["metadata"].(map[string]any)
		o.JSON, err = item.MarshalJSON()
		if err = errors.Join(err, runtime.DefaultUnstructuredConverter.FromUnstructured(described, &o.Meta)); err != nil {
			return err
		}
	}
	return l.into.Visit(o)
}
