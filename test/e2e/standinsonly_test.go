package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// cephFSRelease is how one release of ODF treats a CephFS PVC of a deployed workload.
type cephFSRelease struct {
	class   string
	version standin.RamenVersion
	// These are the kinds of the PVC's owner, as a source and as a destination.
	source, destination string
	// deletedByHand is set where the owner keeps Argo CD from deleting a PVC that the final sync waits for.
	deletedByHand bool
}

var cephFSReleases = []cephFSRelease{
	{class: standin.CephFS416, version: standin.OlderRamen, source: "VolumeReplicationGroup", destination: "VolumeReplicationGroup"},
	{class: standin.CephFS418, version: standin.NewerRamen, source: "VolumeReplicationGroup", destination: "VolumeReplicationGroup"},
	{class: standin.CephFS421, version: standin.NewerRamen, source: "ReplicationSource", destination: "ReplicationDestination", deletedByHand: true},
	{class: standin.CephFS422, version: standin.NewerRamen},
}

func TestTheStandInsHabitsThatRealRamenCannotShowHere(t *testing.T) {
	anyFleet(t).NeedsRamenStandIn("no VolSync and no group replication run")
	t.Parallel()
	t.Run("a consistency group is held together", func(t *testing.T) { consistencyGroupIsHeldTogether(beside(t)) })
	for _, release := range cephFSReleases {
		t.Run(release.class+" relocates and fails back", func(t *testing.T) { release.relocatesAndFailsBack(beside(t)) })
	}
}

func consistencyGroupIsHeldTogether(f scenario.Fleet) {
	s := scenario.VM{Disks: []scenario.Disk{scenario.TemplateDisk, scenario.PVCDisk}, StorageClass: standin.GroupedRBD}.Spec("")
	s.Version, s.Discovered = standin.NewerRamen, true
	root := leftToRamen(f, s, "NAME-data")
	attached := watchedPVC{root.Workload, root.name + "2"}
	root.Relocate(f.West)
	root.AwaitDemoted()
	f.Delete(f.East, kube.Untyped(standin.VMKind, root.Namespace, root.Name))
	root.awaitObstacle("consistency group")
	attached.awaitObstacle("PVC is not deleted")

	f.Delete(f.East, attached.object())
	root.AwaitPeerReady(ramenv1.Relocated)
	root.AwaitVMRunningOn(f.West)
	root.awaitData(f.West, "first")
}

func ownedByKind(kind string) func(*corev1.PersistentVolumeClaim) bool {
	return func(pvc *corev1.PersistentVolumeClaim) bool {
		var kinds []string
		for _, owner := range pvc.OwnerReferences {
			kinds = append(kinds, owner.Kind)
		}
		return strings.Join(kinds, ",") == kind
	}
}

func (r cephFSRelease) relocatesAndFailsBack(f scenario.Fleet) {
	p := leftToRamen(f, spec{Version: r.version, PVC: "spec: {storageClassName: " + r.class + "}", QuickPoll: true}, "NAME-data")
	source := p.await(f.East, "is a source", ownedByKind(r.source))
	p.await(f.West, "is a destination", ownedByKind(r.destination))
	held := slices.Contains(source.Finalizers, standin.VolSyncProtection)
	f.Must(want(held == (r.class == standin.CephFS421 || r.class == standin.CephFS422), "the source has the finalizers %v", source.Finalizers))

	f.Must(f.East.WriteVolumeUnsynced(f.Context(), p.Namespace, p.name, "last"))
	p.Relocate(f.West)
	if r.deletedByHand {
		p.AwaitNoPods(f.East)
		f.Throughout(restsFor, "the final sync waits for the deletion", func() error {
			drpc := p.DRPCObject()
			return want(f.Exists(f.Hub, drpc) && drpc.Status.Progression == ramenv1.ProgressionRunningFinalSync, "it is at %s", drpc.Status.Progression)
		})
		f.Delete(f.East, p.object())
	}
	p.AwaitPeerReady(ramenv1.Relocated)
	p.awaitData(f.West, "last")
	p.await(f.West, "is a source", ownedByKind(r.source))

	p.write(f.West, "second")
	p.awaitData(f.East, "second")
	destination := p.await(f.East, "is a destination", ownedByKind(r.destination))
	f.Must(want((destination.UID == source.UID) == (r.class == standin.CephFS416), "only before 4.18 does the source outlast a relocation"))
	p.FailOver(f.East)
	p.write(f.East, "third")
	p.AwaitPeerReady(ramenv1.FailedOver)
	p.awaitData(f.West, "third")
}

// One API server of its own is both hub and cluster, so that Ramen's views are not slowed down.
func TestTheStandInPollsViewsAsACMDoes(t *testing.T) {
	f, namespace := beside(t).Bare("views"), unique("views")
	crd := sandbox.BareCRD(standin.ViewKind.Group, standin.ViewKind.Version, standin.ViewKind.Kind, "managedclusterviews")
	f.Must(f.Hub.ApplyCRDs(t.Context(), strings.Replace(crd, "storage: true,", "storage: true, subresources: {status: {}},", 1)))
	f.Apply(f.Hub, sandbox.Namespace(namespace)+fmt.Sprintf(`---
{apiVersion: v1, kind: ConfigMap, metadata: {name: seen, namespace: %[1]s}, data: {colour: red}}
---
apiVersion: view.open-cluster-management.io/v1beta1
kind: ManagedClusterView
metadata: {name: seen, namespace: %[1]s}
spec: {scope: {version: v1, kind: ConfigMap, namespace: %[1]s, name: seen}}`, namespace))
	views := &standin.Views{Hub: f.Hub.API, Cluster: f.Hub.API, Name: namespace, Interval: &standin.ViewInterval{}}
	views.Interval.Set(time.Hour)
	views.Start(t.Context())

	view := kube.Untyped(standin.ViewKind, namespace, "seen")
	paint := func(colour string) {
		f.Merge(f.Hub, kube.Named(&corev1.ConfigMap{}, namespace, "seen"), "data: {colour: "+colour+"}")
	}
	annotate := func(value string) { f.Merge(f.Hub, view, "metadata: {annotations: {example.com/look: "+value+"}}") }
	shows := func(colour string) func() error {
		return func() error {
			f.Exists(f.Hub, view)
			shown, _, err := unstructured.NestedString(view.Object, "status", "result", "data", "colour")
			return errors.Join(err, want(shown == colour, "it shows %q", shown))
		}
	}
	f.Eventually("a new view is answered at once", shows("red"))
	paint("green")
	annotate("one")
	f.Throughout(time.Second, "it is deaf for an interval after its condition has flipped", shows("red"))

	f.Must(f.Hub.Status().Patch(t.Context(), view, mergePatch(
		`{"status":{"conditions":[{"type":"Processing","status":"True","reason":"GetResourceProcessing","lastTransitionTime":"2020-01-01T00:00:00Z"}]}}`)))
	f.Eventually("that interval is over", shows("green"))
	f.Throughout(time.Second, "it comes to rest", shows("green"))
	paint("blue")
	f.Throughout(time.Second, "a change of the object is not watched", shows("green"))
	views.Interval.Set(standin.ShortViewInterval)
	annotate("two")
	f.Eventually("an annotation has it read at once", shows("blue"))
	paint("black")
	f.Eventually("it is polled", shows("black"))
}
