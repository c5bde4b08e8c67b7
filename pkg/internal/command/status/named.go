package status

import (
	"fmt"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// Named finds one FailoverCleanup by its name, or an open one by its Application's.
func Named(hub index.View, namespace, name string) (*v1alpha1.FailoverCleanup, error) {
	all := kube.Filter(kube.ByKey(index.All[*v1alpha1.FailoverCleanup](hub)), func(c *v1alpha1.FailoverCleanup) bool {
		return namespace == "" || c.Namespace == namespace
	})
	for _, matches := range []func(*v1alpha1.FailoverCleanup) bool{
		func(c *v1alpha1.FailoverCleanup) bool { return c.Name == name || kube.Key(c) == name },
		func(c *v1alpha1.FailoverCleanup) bool {
			return c.Spec.Application == name && !c.Status.Phase.Finished()
		},
		func(c *v1alpha1.FailoverCleanup) bool { return c.Spec.Application == name },
	} {
		switch found := kube.Filter(all, matches); len(found) {
		case 0:
		case 1:
			return found[0], nil
		default:
			keys := make([]string, len(found))
			for i, cleanup := range found {
				keys[i] = kube.Key(cleanup)
			}
			return nil, fmt.Errorf("%q could be %s; name one of them", name, phrase.List(keys))
		}
	}
	return nil, fmt.Errorf("no FailoverCleanup is named %q; `kubectl get failovercleanups -A` lists them", name)
}
