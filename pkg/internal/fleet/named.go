package fleet

import (
	"fmt"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/object"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/text"
)

// Named finds one FailoverCleanup by its name, or an open one by its Application's.
func Named(hub index.View, namespace, name string) (*v1alpha1.FailoverCleanup, error) {
	all := object.Filter(object.ByKey(index.All[*v1alpha1.FailoverCleanup](hub)), func(c *v1alpha1.FailoverCleanup) bool {
		return namespace == "" || c.Namespace == namespace
	})
	for _, matches := range []func(*v1alpha1.FailoverCleanup) bool{
		func(c *v1alpha1.FailoverCleanup) bool { return c.Name == name || object.Key(c) == name },
		func(c *v1alpha1.FailoverCleanup) bool {
			return c.Spec.Application == name && !c.Status.Phase.Finished()
		},
		func(c *v1alpha1.FailoverCleanup) bool { return c.Spec.Application == name },
	} {
		switch found := object.Filter(all, matches); len(found) {
		case 0:
		case 1:
			return found[0], nil
		default:
			keys := make([]string, len(found))
			for i, cleanup := range found {
				keys[i] = object.Key(cleanup)
			}
			return nil, fmt.Errorf("%q could be %s; name one of them", name, text.List(keys))
		}
	}
	return nil, fmt.Errorf("no FailoverCleanup is named %q; `kubectl get failovercleanups -A` lists them", name)
}
