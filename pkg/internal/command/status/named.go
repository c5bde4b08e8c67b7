package status

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Named finds a FailoverCleanup by its own name, its old copy's or its DRPC's, an open one first. For a DRPC that
// has no open one it gives that DRPC instead.
func Named(hub index.View, namespace, name string) (*v1alpha1.FailoverCleanup, *ramen.DRPC, error) {
	isNamed := func(key string) bool { return key == name || path.Base(key) == name }
	ofCopy := func(c *v1alpha1.FailoverCleanup) bool { return c.Spec.Application == name }
	ofDRPC := func(c *v1alpha1.FailoverCleanup) bool { return isNamed(c.Spec.DRPlacementControl) }
	all := within(namespace, index.All[*v1alpha1.FailoverCleanup](hub))
	open := kube.Filter(all, func(c *v1alpha1.FailoverCleanup) bool { return !c.Status.Phase.Finished() })
	for _, found := range [][]*v1alpha1.FailoverCleanup{
		kube.Filter(all, func(c *v1alpha1.FailoverCleanup) bool { return isNamed(kube.Key(c)) }), kube.Filter(open, ofCopy), kube.Filter(open, ofDRPC),
	} {
		if len(found) > 0 {
			return found[0], nil, onlyOne(name, found)
		}
	}
	if found := kube.Filter(within(namespace, index.All[*ramen.DRPC](hub)), func(d *ramen.DRPC) bool { return isNamed(kube.Key(d)) }); len(found) > 0 {
		return nil, found[0], onlyOne(name, found)
	}
	if found := kube.Filter(all, func(c *v1alpha1.FailoverCleanup) bool { return ofCopy(c) || ofDRPC(c) }); len(found) > 0 {
		return found[0], nil, onlyOne(name, found)
	}
	return nil, nil, fmt.Errorf("no FailoverCleanup is named %q, and no old copy or DRPlacementControl; `kubectl get failovercleanups -A` lists them", name)
}

func within[T metav1.Object](namespace string, objects []T) []T {
	return kube.Filter(kube.ByKey(objects), func(o T) bool { return namespace == "" || o.GetNamespace() == namespace })
}

func onlyOne[T metav1.Object](name string, found []T) error {
	if len(found) == 1 {
		return nil
	}
	keys := make([]string, len(found))
	for i, o := range found {
		keys[i] = kube.Key(o)
	}
	return fmt.Errorf("%q could be %s; name one of them", name, strings.Join(keys, ", "))
}

// ByName gives the named clean-ups, each once. It is an error if any of them cannot be approved.
func ByName(hub index.View, namespace string, names []string) (chosen []*v1alpha1.FailoverCleanup, err error) {
	for _, name := range names {
		cleanup, _, problem := Named(hub, namespace, name)
		if problem == nil && cleanup == nil {
			problem = fmt.Errorf("%s has no open clean-up, so there is nothing to approve", name)
		} else if problem == nil {
			problem = Approvable(cleanup)
		}
		if err = errors.Join(err, problem); !slices.Contains(chosen, cleanup) {
			chosen = append(chosen, cleanup)
		}
	}
	return chosen, err
}
