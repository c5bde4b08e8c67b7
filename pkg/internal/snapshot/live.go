package snapshot

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot/load"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
)

const (
	pageSize     = "500"
	metadataOnly = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
)

// Need is one resource to list.
type Need struct {
	Kind     schema.GroupVersionKind
	Resource string
	// Name and Labels narrow the list.
	Name, Labels string
}

// Live is an API server. It is only ever asked for lists, a page at a time.
type Live struct{ Config *rest.Config }

// Read implements Source. A resource that the server does not have is empty; one that it refuses is unreadable.
func (l Live) Read(ctx context.Context, into load.Reader, needs []Need) (unreadable []string, err error) {
	config := rest.CopyConfig(l.Config)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	if needs == nil {
		if needs, unreadable, err = everything(server); err != nil {
			return nil, err
		}
	}
	for _, need := range needs {
		switch err := list(ctx, server.RESTClient(), need, into); {
		case err == nil, apierrors.IsNotFound(err):
		case apierrors.IsForbidden(err), apierrors.IsServiceUnavailable(err), apierrors.IsInternalError(err), apierrors.IsMethodNotSupported(err):
			unreadable = append(unreadable, fmt.Sprintf("cannot list %s: %v", need.Kind.GroupVersion().WithResource(need.Resource).GroupResource(), err))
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

func list(ctx context.Context, server rest.Interface, need Need, into load.Reader) error {
	path := "/apis/" + need.Kind.GroupVersion().String() + "/" + need.Resource
	if need.Kind.Group == "" {
		path = strings.Replace(path, "/apis/", "/api/", 1)
	}
	for token := ""; ; {
		request := server.Get().AbsPath(path).Param("limit", pageSize).Param("continue", token).Param("labelSelector", need.Labels)
		if need.Name != "" {
			request.Param("fieldSelector", "metadata.name="+need.Name)
		}
		if request.SetHeader("Accept", metadataOnly); into.Whole(need.Kind.GroupKind(), need.Name) {
			request.SetHeader("Accept", "application/json")
		}
		result := request.Do(ctx)
		if err := result.Error(); err != nil {
			return err
		}
		var page struct {
			Metadata metav1.ListMeta   `json:"metadata"`
			Items    []json.RawMessage `json:"items"`
		}
		data, _ := result.Raw()
		if err := json.Unmarshal(data, &page); err != nil {
			return err
		}
		for _, item := range page.Items {
			if err := into.Item(path, need.Kind, item); err != nil {
				return err
			}
		}
		if token = page.Metadata.Continue; token == "" {
			return nil
		}
	}
}
