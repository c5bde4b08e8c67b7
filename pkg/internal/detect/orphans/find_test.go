package orphans

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// object is a kind and, in YAML, more of its metadata.
type object struct{ kind, name, metadata string }

func annotated(kind, name, more string) object {
	return object{kind, name, fmt.Sprintf("annotations: {argocd.argoproj.io/tracking-id: 'shop-east:/%s:shop/%s', %s}", kind, name, more)}
}

func (o object) with(metadata string) object {
	return object{o.kind, o.name, o.metadata + "\n" + metadata}
}

const (
	label = "labels: {app.kubernetes.io/instance: shop-east}"
	owned = "ownerReferences: [{kind: StatefulSet, name: db}]"
	pvc   = "PersistentVolumeClaim"
)

var web = annotated("Service", "web", "")

func find(t *testing.T, tracking argocd.Tracking, wasAnnotated bool, objects []object) Finding {
	t.Helper()
	var kept []*cluster.Object
	for _, o := range objects {
		meta := metav1.ObjectMeta{Name: o.name, Namespace: "shop"}
		if err := yaml.Unmarshal([]byte(o.metadata), &meta); err != nil {
			t.Fatal(err)
		}
		trimmed, err := cluster.Trim(schema.GroupKind{Kind: o.kind}, &meta, func(any) error { return nil }, InterestIn())
		if err != nil {
			t.Fatal(err)
		}
		if trimmed != nil {
			kept = append(kept, trimmed)
		}
	}
	var vrg ramen.VRG
	if err := yaml.Unmarshal([]byte(`{metadata: {name: shop, namespace: shop}, spec: {replicationState: secondary,
  pvcSelector: {matchLabels: {app: shop}}, volSync: {rdSpec: [{protectedPVC: {name: incoming}}]}}}`), &vrg); err != nil {
		t.Fatal(err)
	}
	tracking.LabelKey = argocd.DefaultLabelKey
	kept = append(kept, &cluster.Object{Ref: kube.Ref{Group: ramen.VRGKind.Group, Kind: ramen.VRGKind.Kind, Namespace: "shop", Name: "shop"}, Body: ramen.TrimVRG(&vrg)})
	return Find(cluster.New(slices.Values(kept), nil), roster.Listed{Pinned: true, ActionStart: time.Unix(1000, 0), Question: v1alpha1.Question{
		Kind: v1alpha1.KindApplicationSet, Application: "shop-east", Namespaces: []string{"shop"}, VolumeGroup: "shop/shop", Tracking: v1alpha1.Tracking(tracking),
	}}, wasAnnotated)
}

func TestNothingIsSaidOfAKindFromALaterRelease(t *testing.T) {
	f := Find(cluster.New(slices.Values([]*cluster.Object{}), nil), roster.Listed{Pinned: true, Question: v1alpha1.Question{Kind: "Fifth"}}, false)
	if f.Report.State != report.Unreported || f.Answer().Problem == "" {
		t.Errorf("got %+v", f)
	}
}

func TestAnAnswerHoldsTwoThousandObjectsAndSaysSoOfMore(t *testing.T) {
	var objects []object
	for i := range v1alpha1.MaxInventoryObjects + 1 {
		objects = append(objects, annotated("Service", fmt.Sprint("service-", i), ""))
	}
	for count, tooLarge := range map[int]bool{len(objects) - 1: false, len(objects): true} {
		f := find(t, argocd.Tracking{}, false, objects[:count])
		if answer := f.Answer(); answer.TooLarge != tooLarge || (len(answer.Objects) == 0) != tooLarge {
			t.Errorf("%d objects gave an answer of %d, too large %t", count, len(answer.Objects), answer.TooLarge)
		}
	}
}

func TestWhatIsEvidenceWhatGoesAndWhatStays(t *testing.T) {
	var everything []object
	for _, row := range []struct {
		name         string
		tracking     argocd.Tracking
		wasAnnotated bool
		objects      []object
		// want is the reason, and how many objects would go and stay.
		want string
	}{
		{name: "its own annotation", objects: []object{web}, want: "Orphaned 1 0"},
		{name: "a label alone", objects: []object{{"Service", "a", label}}, want: "Orphaned 1 0"},
		{name: "a label in another namespace", objects: []object{{"Service", "b", label + "\nnamespace: other"}}, want: "Gone 0 0"},
		{name: "an owner", objects: []object{annotated("Service", "c", "").with(owned)}, want: "Gone 0 0"},
		{name: "a copied annotation", objects: []object{{"Service", "copy", web.metadata}}, want: "Gone 0 0"},
		{name: "a copied annotation beside evidence", objects: []object{web, {"Service", "copy", web.metadata}}, want: "Orphaned 2 0"},
		{name: "another installation", objects: []object{annotated("Service", "d", "argocd.argoproj.io/installation-id: other")}, want: "Gone 0 0"},
		{name: "no installation id where there is one", tracking: argocd.Tracking{InstallationID: "ours"}, objects: []object{web}, want: "Gone 0 0"},
		{name: "only what is kept", objects: []object{annotated("Service", "e", "argocd.argoproj.io/sync-options: 'Prune=false, Delete=false'")}, want: "Gone 0 0"},
		{name: "Prune=false", objects: []object{annotated("Service", "f", "argocd.argoproj.io/sync-options: Prune=false")}, want: "Orphaned 1 0"},
		{name: "Helm's keep", objects: []object{web, annotated("Service", "g", "helm.sh/resource-policy: keep")}, want: "Orphaned 1 1"},
		{name: "a label beside annotations", objects: []object{web, {"Service", "a", label}}, want: "Orphaned 1 1"},
		{name: "that label once the rest has gone", wasAnnotated: true, objects: []object{{"Service", "a", label}}, want: "Gone 0 0"},
		{name: "that label under label tracking", tracking: argocd.Tracking{Method: "label"}, objects: []object{web.with(label), {"Service", "a", label}}, want: "Orphaned 2 0"},
		{name: "a label from before an upgrade", tracking: argocd.Tracking{Method: "annotation"}, objects: []object{{"Service", "a", label}}, want: "Orphaned 0 1"},
		{name: "VolSync's destination", objects: []object{annotated(pvc, "incoming", "")}, want: "Gone 0 0"},
		{name: "a replicated PVC", objects: []object{annotated(pvc, "h", "").with("labels: {app: shop}")}, want: "Orphaned 1 0"},
		{name: "an unreplicated PVC", objects: []object{annotated(pvc, "i", "")}, want: "UnreplicatedVolume 1 0"},
		{name: "an unreplicated PVC that the copy owns", want: "UnreplicatedVolume 2 0",
			objects: []object{annotated("Database", "db", ""), {"Replica", "db-1", "ownerReferences: [{kind: Database, name: db}]"},
				{pvc, "j", "ownerReferences: [{kind: Replica, name: db-1}]"}}},
		{name: "a PVC that a neighbour owns", objects: []object{web, {"Database", "other", ""}, {pvc, "m", "ownerReferences: [{kind: Database, name: other}]"}}, want: "Orphaned 1 0"},
		{name: "somebody else's PVC", objects: []object{web, {pvc, "k", ""}}, want: "Orphaned 1 0"},
		{name: "as old as the failover", objects: []object{annotated("Service", "l", "").with("creationTimestamp: '1970-01-01T00:16:40Z'")}, want: "Orphaned 1 0"},
		{name: "several obstacles", want: "DeletionGuarded,NewerThanFailover,SharedResource,Terminating 1 0", objects: []object{
			annotated("Namespace", "shop", "argocd.argoproj.io/sync-options: Delete=confirm").
				with("namespace: ''\ncreationTimestamp: '2026-01-01T00:00:00Z'\ndeletionTimestamp: '2026-01-01T00:00:00Z'"),
		}},
	} {
		f := find(t, row.tracking, row.wasAnnotated, row.objects)
		if got := fmt.Sprint(f.Report.Reason(), " ", len(f.List.Delete), len(f.List.Stay)); got != row.want {
			t.Errorf("%s: got %q (%s); want %q", row.name, got, f.Report.Message, row.want)
		}
		everything = append(everything, row.objects...)
	}

	want, random := find(t, argocd.Tracking{}, false, everything), rand.New(rand.NewPCG(1, 1))
	for range 50 {
		random.Shuffle(len(everything), func(i, j int) { everything[i], everything[j] = everything[j], everything[i] })
		if diff := cmp.Diff(want, find(t, argocd.Tracking{}, false, everything)); diff != "" {
			t.Fatalf("the order of the objects changed the finding:\n%s", diff)
		}
	}
}
