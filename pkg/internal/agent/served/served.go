// Package served asks an API server about one resource at a time. Full discovery of an OpenShift cluster is megabytes.
package served

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// Resource is a resource at the version that the server prefers.
type Resource struct {
	schema.GroupVersionResource
	Kind string
}

// GroupKind gives the kind of the resource's objects.
func (r *Resource) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: r.Group, Kind: r.Kind}
}

// Find gives nil when the server does not have the resource, and an error when it cannot tell.
func Find(ctx context.Context, server rest.Interface, wanted schema.GroupResource) (*Resource, error) {
	root, versions := "/api", []string{"v1"}
	if wanted.Group != "" {
		var group metav1.APIGroup
		root, versions = "/apis/"+wanted.Group, nil
		if err := get(ctx, server, root, &group); err != nil {
			return nil, err
		}
		for _, version := range group.Versions {
			versions = append(versions, version.Version)
		}
	}
	for _, version := range versions {
		var list metav1.APIResourceList
		if err := get(ctx, server, root+"/"+version, &list); err != nil {
			return nil, err
		}
		for _, resource := range list.APIResources {
			if resource.Name == wanted.Resource {
				return &Resource{wanted.WithVersion(version), resource.Kind}, nil
			}
		}
	}
	return nil, nil
}

func get(ctx context.Context, server rest.Interface, path string, into any) error {
	data, err := server.Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("discovering %s: %w", path, err)
	}
	return nil
}
