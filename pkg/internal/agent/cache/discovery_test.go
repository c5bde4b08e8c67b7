package cache

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	kubefake "k8s.io/client-go/kubernetes/fake"
	metadatafake "k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
)

// growingCluster is an empty cluster on which a CRD is created first, and served only later.
type growingCluster struct {
	kubernetes.Interface
	discovery.DiscoveryInterface
	watches *Watches
	crds    *watch.FakeWatcher

	mutex  sync.Mutex
	served []*metav1.APIResourceList
}

func newGrowingCluster(t *testing.T) *growingCluster {
	scheme := metadatafake.NewTestScheme()
	if err := metav1.AddMetaToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	kube, metadata := kubefake.NewClientset(), metadatafake.NewSimpleMetadataClient(scheme)
	c := &growingCluster{Interface: kube, crds: watch.NewFake()}
	watchUntilTheEnd := func(action clienttesting.Action) (bool, watch.Interface, error) {
		events := watch.NewFake()
		if action.GetResource() == definitions {
			events = c.crds
		}
		context.AfterFunc(t.Context(), events.Stop)
		return true, events, nil
	}
	kube.PrependWatchReactor("*", watchUntilTheEnd)
	metadata.PrependWatchReactor("*", watchUntilTheEnd)
	c.watches = startWatches(t.Context(), &Clients{Kube: c, Metadata: metadata}, cluster.Interest{}, func() {})
	time.Sleep(time.Second)
	return c
}

func (c *growingCluster) Discovery() discovery.DiscoveryInterface { return c }

func (c *growingCluster) ServerGroups() (*metav1.APIGroupList, error) {
	return c.snapshot().ServerGroups()
}

func (c *growingCluster) ServerResourcesForGroupVersion(version string) (*metav1.APIResourceList, error) {
	return c.snapshot().ServerResourcesForGroupVersion(version)
}

func (c *growingCluster) snapshot() discovery.DiscoveryInterface {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	kube := kubefake.NewSimpleClientset()
	kube.Resources = slices.Clone(c.served)
	return kube.Discovery()
}

func (c *growingCluster) define(r cluster.Resource) {
	c.crds.Add(&metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: r.GroupResource().String()}})
}

func (c *growingCluster) serve(r cluster.Resource) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.served = append(c.served, &metav1.APIResourceList{
		GroupVersion: r.Group + "/v1",
		APIResources: []metav1.APIResource{{Name: r.Plural, Kind: r.Kind, Namespaced: true, Verbs: []string{"watch"}}},
	})
}

// after lets time pass on the bubble's clock, and says what the agent makes of a workload of these learnt kinds.
func (c *growingCluster) after(span time.Duration, r cluster.Resource, learnt ...string) string {
	time.Sleep(span)
	switch s := c.watches.View(); {
	case s.ProblemFor(v1alpha1.Question{Kinds: learnt}) != "":
		return "blind"
	case s.Syncing:
		return "syncing"
	case slices.Contains(s.Kinds, r.String()):
		return "read"
	}
	return "absent"
}

var (
	databases = cluster.Resource{GroupKind: schema.GroupKind{Group: "example.com", Kind: "Database"}, Plural: "databases"}
	routes    = cluster.Resource{GroupKind: schema.GroupKind{Group: "route.openshift.io", Kind: "Route"}, Plural: "routes"}
)

func expectState(t *testing.T, when, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s, the kind is %s, not %s", when, got, want)
	}
}

func TestAKindIsDiscoveredWhenItIsLearntLongAfterItsCRDCame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newGrowingCluster(t)
		c.define(databases)
		time.Sleep(time.Minute)
		c.serve(databases)
		c.watches.learn([]string{databases.String()})
		expectState(t, "a second after it was learnt", c.after(time.Second, databases, databases.String()), "read")
	})
}

func TestALearntKindIsNeverCleanWhileItsCRDIsUndiscovered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newGrowingCluster(t)
		c.watches.learn([]string{databases.String()})
		expectState(t, "with no CRD", c.after(time.Second, databases, databases.String()), "absent")
		c.define(databases)
		expectState(t, "with a CRD that is not served", c.after(3*time.Minute, databases, databases.String()), "blind")
		expectState(t, "for a workload that is not made of it", c.after(0, databases), "absent")
		c.serve(databases)
		expectState(t, "once it is served", c.after(maxBackOff+time.Second, databases, databases.String()), "read")
	})
}

func TestAWatchedKindWhoseCRDComesLaterIsNeverTakenForAbsent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newGrowingCluster(t)
		c.define(routes)
		expectState(t, "just after its CRD came", c.after(time.Second, routes), "syncing")
		expectState(t, "when discovery is overdue", c.after(time.Minute, routes), "blind")
		c.serve(routes)
		expectState(t, "once it is served", c.after(maxBackOff+time.Second, routes), "read")
	})
}
