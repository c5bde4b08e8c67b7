package orders

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
)

// This file is how fakeCluster reads requests and writes replies. It serves each resource at any version.

func parse(in *http.Request) (r request, isDiscovery bool) {
	parts := strings.Split(strings.Replace(in.URL.Path, "/api/", "/apis//", 1), "/")
	if len(parts) <= 4 {
		return request{verb: "discover"}, true
	}
	if parts = parts[4:]; len(parts) > 2 {
		r.namespace, parts = parts[1], parts[2:]
	}
	r.verb, r.resource = strings.ToLower(in.Method), parts[0]
	switch query := in.URL.Query(); {
	case len(parts) > 1:
		r.name = parts[1]
	case in.Method == http.MethodGet:
		if r.verb, r.name = "list", strings.TrimPrefix(query.Get("fieldSelector"), "metadata.name="); query.Has("watch") {
			r.verb = "watch"
		}
	}
	return r, false
}

func discoveryAt(path string) any {
	groups, resources := &metav1.APIGroupList{}, &metav1.APIResourceList{}
	for _, r := range servedResources {
		version := metav1.GroupVersionForDiscovery{GroupVersion: schema.GroupVersion{Group: r.Group, Version: "v1"}.String(), Version: "v1"}
		if r.Group != "" && !slices.ContainsFunc(groups.Groups, func(g metav1.APIGroup) bool { return g.Name == r.Group }) {
			groups.Groups = append(groups.Groups, metav1.APIGroup{Name: r.Group, Versions: []metav1.GroupVersionForDiscovery{version}, PreferredVersion: version})
		}
		if path == "/api/"+version.GroupVersion || path == "/apis/"+version.GroupVersion {
			resources.GroupVersion = version.GroupVersion
			resources.APIResources = append(resources.APIResources, metav1.APIResource{Name: r.Plural, Kind: r.Kind, Namespaced: true, Verbs: []string{"watch"}})
		}
	}
	switch path {
	case "/api":
		return &metav1.APIVersions{Versions: []string{"v1"}}
	case "/apis":
		return groups
	}
	return resources
}

func wantsMetadata(in *http.Request) bool {
	return strings.Contains(in.Header.Get("Accept"), "PartialObjectMetadata")
}

func viewFor(in *http.Request) func(*unstructured.Unstructured) any {
	return func(o *unstructured.Unstructured) any {
		if wantsMetadata(in) {
			return map[string]any{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": o.Object["metadata"]}
		}
		return o.Object
	}
}

func listOf(in *http.Request, r request, found []*unstructured.Unstructured, version int) any {
	of := servedResources[slices.IndexFunc(servedResources, func(other cluster.Resource) bool { return other.Plural == r.resource })].WithVersion("v1")
	if wantsMetadata(in) {
		of = metav1.SchemeGroupVersion.WithKind("PartialObjectMetadata")
	}
	items := []any{}
	for _, o := range found {
		items = append(items, viewFor(in)(o))
	}
	return map[string]any{
		"apiVersion": of.GroupVersion().String(), "kind": of.Kind + "List", "metadata": metav1.ListMeta{ResourceVersion: strconv.Itoa(version)}, "items": items,
	}
}
