package cache

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
)

// resource is one that the cluster serves, at the version that it prefers.
type resource struct {
	schema.GroupVersionResource
	kind schema.GroupKind
	// custom is set when a CRD defines it.
	custom, namespaced bool
}

// served is what discovery said.
type served struct {
	byKind     map[schema.GroupKind]resource
	byResource map[schema.GroupResource]resource
	// failed holds the API groups that could not be asked.
	failed  map[string]error
	problem error
	// overdue is set once discovery has had its time to catch up with the CRDs.
	overdue bool
}

// definition is what is kept of a CRD. Its version changes when it is established, which is when discovery lists it.
type definition struct {
	resource schema.GroupResource
	version  string
}

func discover(server discovery.DiscoveryInterface, crds []*definition) served {
	lists, err := discovery.ServerPreferredResources(server)
	failures, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return served{problem: err}
	}
	s := served{byKind: map[schema.GroupKind]resource{}, byResource: map[schema.GroupResource]resource{}, failed: map[string]error{}}
	for version, cause := range failures {
		s.failed[version.Group] = cause
	}
	defined := sets.New[schema.GroupResource]()
	for _, crd := range crds {
		defined.Insert(crd.resource)
	}
	for _, list := range lists {
		for _, api := range list.APIResources {
			kind := schema.FromAPIVersionAndKind(list.GroupVersion, api.Kind)
			r := resource{GroupVersionResource: kind.GroupVersion().WithResource(api.Name), kind: kind.GroupKind(), namespaced: api.Namespaced}
			r.custom = defined.Has(r.GroupResource())
			if slices.Contains(api.Verbs, "watch") {
				s.byKind[r.kind], s.byResource[r.GroupResource()] = r, r
			}
		}
	}
	return s
}

func (s served) isClusterScoped(kind schema.GroupKind) bool {
	r, isServed := s.byKind[kind]
	return isServed && !r.namespaced
}

// undiscovered gives the resources that have a CRD of which discovery has not told yet.
func (s served) undiscovered(crds []*definition) []schema.GroupResource {
	var resources []schema.GroupResource
	for _, crd := range crds {
		if !s.byResource[crd.resource].custom {
			resources = append(resources, crd.resource)
		}
	}
	return resources
}
