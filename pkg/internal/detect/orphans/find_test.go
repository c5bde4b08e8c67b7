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

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// thing is a kind and, in YAML, more of its metadata.
type thing struct{ kind, name, metadata string }

func annotated(kind, name, more string) thing {
	return thing{kind, name, fmt.Sprintf("annotations: {argocd.argoproj.io/tracking-id: 'shop-east:/%s:shop/%s', %s}", kind, name, more)}
}

func (o thing) with(metadata string) thing {
	return thing{o.kind, o.name, o.metadata + "\n" + metadata}
}

const (
	label = "labels: {app.kubernetes.io/instance: shop-east}"
	owned = "ownerReferences: [{kind: StatefulSet, name: db}]"
	claim = "PersistentVolumeClaim"
)

var web = annotated("Service", "web", "")

func find(t *testing.T, tracking argocd.Tracking, wasAnnotated bool, things []thing) Finding {
	t.Helper()
	var objects []*Object
	for _, o := range things {
		meta := metav1.ObjectMeta{Name: o.name, Namespace: "shop"}
		if err := yaml.Unmarshal([]byte(o.metadata), &meta); err != nil {
			t.Fatal(err)
		}
		if trimmed := Trim(schema.GroupKind{Kind: o.kind}, &meta, []string{argocd.DefaultLabelKey}); trimmed != nil {
			objects = append(objects, trimmed)
		}
	}
	var group ramen.VolumeGroup
	if err := yaml.Unmarshal([]byte(`{metadata: {name: shop, namespace: shop}, spec: {replicationState: secondary,
  pvcSelector: {matchLabels: {app: shop}}, volSync: {rdSpec: [{protectedPVC: {name: incoming}}]}}}`), &group); err != nil {
		t.Fatal(err)
	}
	list := roster.New()
	tracking.LabelKey = argocd.DefaultLabelKey
	list.Add(roster.Entry{Application: "shop-east", Namespace: "shop", VolumeGroup: "shop/shop", Pinned: true, ActionStart: time.Unix(1000, 0)}, tracking)
	cluster := Cluster{Objects: slices.Values(objects), Groups: []*ramen.VolumeGroup{ramen.TrimGroup(&group)}}
	return Find(list, cluster, func(roster.Entry) bool { return wasAnnotated })[0]
}

func TestWhatIsEvidenceDoomedAndRetained(t *testing.T) {
	var everything []thing
	for _, row := range []struct {
		name         string
		tracking     argocd.Tracking
		wasAnnotated bool
		things       []thing
		// want is the reason, and how many objects are toDelete and retained.
		want string
	}{
		{name: "its own annotation", things: []thing{web}, want: "Orphaned 1 0"},
		{name: "a label alone", things: []thing{{"Service", "a", label}}, want: "Orphaned 1 0"},
		{name: "a label in another namespace", things: []thing{{"Service", "b", label + "\nnamespace: other"}}, want: "Gone 0 0"},
		{name: "an owner", things: []thing{annotated("Service", "c", "").with(owned)}, want: "Gone 0 0"},
		{name: "a copied annotation", things: []thing{{"Service", "copy", web.metadata}}, want: "Gone 0 0"},
		{name: "a copied annotation beside evidence", things: []thing{web, {"Service", "copy", web.metadata}}, want: "Orphaned 2 0"},
		{name: "another installation", things: []thing{annotated("Service", "d", "argocd.argoproj.io/installation-id: other")}, want: "Gone 0 0"},
		{name: "no installation id where there is one", tracking: argocd.Tracking{InstallationID: "ours"}, things: []thing{web}, want: "Gone 0 0"},
		{name: "only what is kept", things: []thing{annotated("Service", "e", "argocd.argoproj.io/sync-options: 'Prune=false, Delete=false'")}, want: "Gone 0 0"},
		{name: "Prune=false", things: []thing{annotated("Service", "f", "argocd.argoproj.io/sync-options: Prune=false")}, want: "Orphaned 1 0"},
		{name: "Helm's keep", things: []thing{web, annotated("Service", "g", "helm.sh/resource-policy: keep")}, want: "Orphaned 1 1"},
		{name: "a label beside annotations", things: []thing{web, {"Service", "a", label}}, want: "Orphaned 1 1"},
		{name: "that label once the rest has gone", wasAnnotated: true, things: []thing{{"Service", "a", label}}, want: "Gone 0 0"},
		{name: "that label under label tracking", tracking: argocd.Tracking{Method: "label"}, things: []thing{web.with(label), {"Service", "a", label}}, want: "Orphaned 2 0"},
		{name: "a label from before an upgrade", tracking: argocd.Tracking{Method: "annotation"}, things: []thing{{"Service", "a", label}}, want: "Orphaned 0 0"},
		{name: "VolSync's destination", things: []thing{annotated(claim, "incoming", "")}, want: "Gone 0 0"},
		{name: "a replicated claim", things: []thing{annotated(claim, "h", "").with("labels: {app: shop}")}, want: "Orphaned 1 0"},
		{name: "an unreplicated claim", things: []thing{annotated(claim, "i", "")}, want: "UnreplicatedVolume 1 0"},
		{name: "an unreplicated claim with an owner", things: []thing{web, {claim, "j", owned}}, want: "UnreplicatedVolume 1 0"},
		{name: "somebody else's claim", things: []thing{web, {claim, "k", ""}}, want: "Orphaned 1 0"},
		{name: "as old as the failover", things: []thing{annotated("Service", "l", "").with("creationTimestamp: '1970-01-01T00:16:40Z'")}, want: "Orphaned 1 0"},
		{name: "several obstacles", want: "DeletionGuarded,NewerThanFailover,SharedResource,Terminating 1 0", things: []thing{
			annotated("Namespace", "shop", "argocd.argoproj.io/sync-options: Delete=confirm").
				with("namespace: ''\ncreationTimestamp: '2026-01-01T00:00:00Z'\ndeletionTimestamp: '2026-01-01T00:00:00Z'"),
		}},
	} {
		f := find(t, row.tracking, row.wasAnnotated, row.things)
		if got := fmt.Sprint(f.Report.Reason(), " ", len(f.ToDelete), len(f.Retained)); got != row.want {
			t.Errorf("%s: got %q (%s); want %q", row.name, got, f.Report.Message, row.want)
		}
		everything = append(everything, row.things...)
	}

	want, random := find(t, argocd.Tracking{}, false, everything), rand.New(rand.NewPCG(1, 1))
	for range 50 {
		random.Shuffle(len(everything), func(i, j int) { everything[i], everything[j] = everything[j], everything[i] })
		if diff := cmp.Diff(want, find(t, argocd.Tracking{}, false, everything)); diff != "" {
			t.Fatalf("the order of the objects changed the finding:\n%s", diff)
		}
	}
}
