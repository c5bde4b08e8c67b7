package cluster_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

const shop = `
{apiVersion: ramendr.openshift.io/v1alpha1, kind: VolumeReplicationGroup, metadata: {namespace: shop, name: own, generation: 2},
 spec: {replicationState: secondary, pvcSelector: {matchLabels: {app: shop}}, volSync: {rdSpec: [{protectedPVC: {name: incoming}}]}},
 status: {observedGeneration: 2}}
---
{apiVersion: ramendr.openshift.io/v1alpha1, kind: VolumeReplicationGroup, metadata: {namespace: ops, name: other},
 spec: {replicationState: primary, protectedNamespaces: [shop], pvcSelector: {matchLabels: {app: none}}},
 status: {protectedPVCs: [{namespace: shop, name: shared}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: web, uid: web}}
---
{apiVersion: apps/v1, kind: ReplicaSet, metadata: {namespace: shop, name: web-1, uid: web-1,
 ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: web}]},
 spec: {template: {spec: {volumes: [{persistentVolumeClaim: {claimName: formerly}}]}}}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: web-1-a, ownerReferences: [
 {apiVersion: v1, kind: Service, name: bystander}, {apiVersion: apps/v1, kind: ReplicaSet, name: web-1, uid: web-1, controller: true}]},
 spec: {volumes: [{persistentVolumeClaim: {claimName: data}}, {name: scratch, ephemeral: {}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: mover, labels: {app.kubernetes.io/created-by: volsync}},
 spec: {volumes: [{persistentVolumeClaim: {claimName: data}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: stale, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: earlier}]},
 spec: {volumes: [{persistentVolumeClaim: {claimName: shared}}]}}
---
{apiVersion: batch/v1, kind: CronJob, metadata: {namespace: shop, name: nightly},
 spec: {jobTemplate: {spec: {template: {spec: {volumes: [{persistentVolumeClaim: {claimName: data}}]}}}}}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {namespace: shop, name: my-db}, spec: {volumeClaimTemplates: [{metadata: {name: wal-log}}]}}
---
{apiVersion: example.com/v1, kind: Ring, metadata: {namespace: shop, name: ring, ownerReferences: [{apiVersion: example.com/v1, kind: Ring, name: ring}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: plain}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: tracked, labels: {app.kubernetes.io/instance: shop-east},
 annotations: {argocd.argoproj.io/tracking-id: 'shop-east:/ConfigMap:shop/tracked'}}}
`

// pvcs holds more of each PVC's metadata.
var pvcs = map[string]string{
	"data": "labels: {app: shop}", "shared": "labels: {app: shop}", "incoming": "", "formerly": "", "web-1-a-scratch": "",
	"wal-log-my-db-0": "", "other-my-db-0": "", "wal-log-my-db-x": "",
	"owned":    "ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-1, uid: web-1}]",
	"doubtful": "ownerReferences: [{apiVersion: example.com/v1, kind: Database, name: unread}]",
	"circular": "ownerReferences: [{apiVersion: example.com/v1, kind: Ring, name: ring}]",
}

func read(t *testing.T, interest cluster.Interest) *cluster.Cluster {
	t.Helper()
	documents := []string{"---" + shop}
	for name, more := range pvcs {
		documents = append(documents, fmt.Sprintf("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: %s, %s}}\n", name, more))
	}
	c, problems, err := snapshot.ReadCluster(t.Context(), snapshot.Stream{In: strings.NewReader(strings.Join(documents, "---\n"))}, interest.With())
	if err != nil || len(problems) > 0 {
		t.Fatal(problems, err)
	}
	return c
}

func get(c *cluster.Cluster, vrg, kind, name string) *cluster.Object {
	return c.Get(kube.Ref{Group: vrg, Kind: kind, Namespace: "shop", Name: name})
}

func pvc(c *cluster.Cluster, name string) *cluster.Object {
	return get(c, "", "PersistentVolumeClaim", name)
}

func TestAPVCsUsersAreTheTopOwnersOfWhatMountsIt(t *testing.T) {
	c := read(t, cluster.Interest{Untracked: true})
	for name, want := range map[string]string{
		"data":            "CronJob shop/nightly, Deployment shop/web",
		"web-1-a-scratch": "Deployment shop/web",
		"formerly":        "",
		"wal-log-my-db-0": "StatefulSet shop/my-db",
		"other-my-db-0":   "",
		"wal-log-my-db-x": "",
	} {
		var users []string
		for _, top := range c.UsersOf(pvc(c, name)) {
			users = append(users, top.Ref().String())
		}
		if got := strings.Join(users, ", "); got != want {
			t.Errorf("%s is used by %q, not %q", name, got, want)
		}
	}
}

func TestAChainOfOwnersThatCannotBeFollowedSaysWhereItEnds(t *testing.T) {
	c := read(t, cluster.Interest{Untracked: true})
	for o, missing := range map[*cluster.Object]string{
		get(c, "", "Pod", "stale"): "Deployment shop/web",
		pvc(c, "doubtful"):         "Database shop/unread",
		pvc(c, "circular"):         "Ring shop/ring",
	} {
		if top := c.TopOf(o); top.Missing == nil || top.Missing.String() != missing {
			t.Errorf("the chain of %s ends at %+v, not before %s", o.Ref, top, missing)
		}
	}
}

func TestAPVCBelongsToEachVRGThatSelectsOrListsIt(t *testing.T) {
	c := read(t, cluster.Interest{})
	for name, want := range map[string]string{"data": "[{shop/own Secondary}]", "shared": "[{ops/other Primary} {shop/own Secondary}]", "formerly": "[]"} {
		if got := fmt.Sprint(c.VRGsOf(pvc(c, name))); got != want {
			t.Errorf("%s belongs to %s, not %s", name, got, want)
		}
	}
	if !c.IsDestination(pvc(c, "incoming")) || c.IsDestination(pvc(c, "data")) {
		t.Error("VolSync's destination is not told from the others")
	}
}

func TestOnlyAnInterestInUntrackedObjectsKeepsThem(t *testing.T) {
	for _, untracked := range []bool{false, true} {
		c := read(t, cluster.Interest{Untracked: untracked})
		if kept := get(c, "", "ConfigMap", "plain") != nil; kept != untracked {
			t.Errorf("with Untracked %t, an untracked ConfigMap is kept: %t", untracked, kept)
		}
		if carriers := c.Carrying("shop-east"); len(carriers) != 1 || carriers[0].Name != "tracked" {
			t.Errorf("%d objects carry the Application's name", len(carriers))
		}
	}
}

func TestACopyTakesInThePVCsThatWouldGoWithIt(t *testing.T) {
	c := read(t, cluster.Interest{})
	for mark, want := range map[v1alpha1.Mark][]string{
		v1alpha1.MarkEvidence: {"circular OwnerUnknown", "doubtful OwnerUnknown", "owned Owned"},
		v1alpha1.MarkKept:     {"circular OwnerUnknown", "doubtful OwnerUnknown"},
	} {
		found := c.NewCopy(cluster.Lookup{Question: v1alpha1.Question{Namespaces: []string{"shop"}, VolumeGroup: "shop/own"}})
		found.Add(get(c, "apps", "Deployment", "web"), mark)
		found.AddOwned()
		inventory := found.Inventory()
		var got []string
		for _, o := range inventory.Objects[1:] {
			got = append(got, fmt.Sprint(o.Name, " ", o.Marks[0]))
		}
		if !slices.Equal(got, want) || inventory.Group.Role != v1alpha1.RoleSecondary {
			t.Errorf("beside a Deployment marked %s it has %v, and the VRG %+v", mark, got, inventory.Group)
		}
	}
}

func TestAnInterestCoversOnlyWhatItKeeps(t *testing.T) {
	plain := cluster.Interest{}.With()
	for _, wider := range []cluster.Interest{plain.With("example.com/instance"), cluster.Interest{Untracked: true}.With()} {
		if plain.Covers(wider) || !wider.Covers(plain) {
			t.Errorf("%+v is not taken for wider than %+v", wider, plain)
		}
	}
}
