package cache

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	kubefake "k8s.io/client-go/kubernetes/fake"
	metadatafake "k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
)

func TestAKindThatCannotBeReadBlindsJustThoseWhoNeedIt(t *testing.T) {
	served := func(version, resource, kind string) *metav1.APIResourceList {
		return &metav1.APIResourceList{GroupVersion: version, APIResources: []metav1.APIResource{{Name: resource, Kind: kind, Namespaced: true, Verbs: []string{"watch"}}}}
	}
	const database = "Database.example.com"
	for denied, want := range map[string]struct{ plain, withDatabase bool }{
		"":                          {},
		"secrets":                   {},
		"databases":                 {withDatabase: true},
		"ingresses":                 {plain: true, withDatabase: true},
		"customresourcedefinitions": {plain: true, withDatabase: true},
	} {
		t.Run(denied, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				scheme := metadatafake.NewTestScheme()
				if err := metav1.AddMetaToScheme(scheme); err != nil {
					t.Fatal(err)
				}
				kube, metadata := kubefake.NewClientset(), metadatafake.NewSimpleMetadataClient(scheme, &metav1.PartialObjectMetadata{
					TypeMeta:   metav1.TypeMeta{APIVersion: definitions.GroupVersion().String(), Kind: "CustomResourceDefinition"},
					ObjectMeta: metav1.ObjectMeta{Name: "databases.example.com"},
				})
				kube.Resources = []*metav1.APIResourceList{
					served("v1", "secrets", "Secret"), served("networking.k8s.io/v1", "ingresses", "Ingress"), served("example.com/v1", "databases", "Database"),
				}
				metadata.PrependReactor("list", denied, func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, errors.New("denied") })
				quiet := func(clienttesting.Action) (bool, watch.Interface, error) {
					events := watch.NewFake()
					context.AfterFunc(t.Context(), events.Stop)
					return true, events, nil
				}
				kube.PrependWatchReactor("*", quiet)
				metadata.PrependWatchReactor("*", quiet)
				w := startWatches(t.Context(), &Clients{Kube: kube, Metadata: metadata}, cluster.Interest{}, func() {})
				w.learn([]string{database, "Secret"})
				time.Sleep(time.Minute)
				s := w.View()
				plain, withDatabase := s.ProblemFor(v1alpha1.Question{}), s.ProblemFor(v1alpha1.Question{Kinds: []string{database}})
				if (plain != "") != want.plain || (withDatabase != "") != want.withDatabase {
					t.Errorf("of a plain workload it says %q, and of one with a database %q", plain, withDatabase)
				}
				for _, action := range metadata.Actions() {
					if action.GetResource().Resource == "secrets" {
						t.Error("it reads Secrets")
					}
				}
			})
		})
	}
}
