package agent

import (
	"maps"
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
	// failed holds the API groups that could not be asked, and lagging those with a CRD that is not served yet.
	failed  map[string]error
	lagging []string
	problem error
}

func discover(server discovery.DiscoveryInterface, crds []*string) served {
	lists, err := discovery.ServerPreferredResources(server)
	failures, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return served{problem: err}
	}
	s := served{byKind: map[schema.GroupKind]resource{}, byResource: map[schema.GroupResource]resource{}, failed: map[string]error{}}
	for version, cause := range failures {
		s.failed[version.Group] = cause
	}
	defined := sets.New[string]()
	for _, name := range crds {
		defined.Insert(*name)
	}
	for _, list := range lists {
		for _, api := range list.APIResources {
			kind := schema.FromAPIVersionAndKind(list.GroupVersion, api.Kind)
			r := resource{GroupVersionResource: kind.GroupVersion().WithResource(api.Name), kind: kind.GroupKind(), namespaced: api.Namespaced}
			// A CRD is named resource.group.
			r.custom = defined.Has(r.GroupResource().String())
			defined.Delete(r.GroupResource().String())
			if slices.Contains(api.Verbs, "watch") {
				s.byKind[r.kind], s.byResource[r.GroupResource()] = r, r
			}
		}
	}
	for name := range defined {
		s.lagging = append(s.lagging, schema.ParseGroupResource(name).Group)
	}
	return s
}

func (s served) failsFor(wanted func(group string) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.failed)), wanted)
}

func (s served) lagsFor(wanted func(group string) bool) bool {
	return slices.ContainsFunc(s.lagging, wanted)
}
