package judge_test

import (
	"context"
	"flag"
	"os"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/scan"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/appset"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.nofailfile", "true") != nil || flag.Set("rapid.checks", "150") != nil {
		os.Exit(2)
	}
	os.Exit(m.Run())
}

type facts = judge.Facts

// The cases in which every check passes, one for each kind.
const push, pull, subscribed, discoveredCase = "runbook", "pull-model", "subscription", "discovered-approved-ahead"

var (
	early, failover, late = metav1.Unix(1000, 0), metav1.Unix(2000, 0), metav1.Unix(3000, 0)

	rates     = kube.Ref{Kind: "ConfigMap", Namespace: "shop", Name: "rates"}
	cache     = kube.Ref{Kind: "PersistentVolumeClaim", Namespace: "shop", Name: "cache"}
	namespace = kube.Ref{Kind: "Namespace", Name: "shop"}
	role      = kube.Ref{Kind: "ClusterRole", Name: "reader"}
)

// load gives a case's facts as the manager would have them after a preview, for a test to change.
func load(t rapid.TB, name string) *facts {
	path := func(file string) snapshot.Path {
		return snapshot.Path("../../../test/cases/" + name + "/" + file + ".yaml")
	}
	hub, err := snapshot.ReadHub(context.Background(), path("hub"), index.Workloads)
	if err != nil {
		t.Fatal(err)
	}
	workloads, _ := orphans.Derive(hub.View(), index.All[*ramen.DRPC](hub)[0])
	clusters := map[string]*cluster.Cluster{}
	for _, site := range []string{"east", "west"} {
		if clusters[site], _, err = snapshot.ReadCluster(context.Background(), path(site), orphans.InterestIn(workloads[0].Question)); err != nil {
			t.Fatal(err)
		}
	}
	f := scan.FactsOf(hub.View(), workloads[0], clusters)
	f.Offline, f.Cleanup, f.OldCopy.Current, f.HomeCopy.Current = false, "shop-east-abcdef", true, true
	f.Listing, f.DRPC.Status.ActionStartTime = lists.OfTool(lists.Refs(f.OldCopy.Objects), nil), &failover
	f.OldCopy.Kinds = []string{"ConfigMap", "Deployment.apps", "PersistentVolumeClaim"}
	date(f.OldCopy, &early)
	date(f.HomeCopy, &failover)
	answerKeeping(&f, v1alpha1.Kept{})
	return &f
}

// answerKeeping has the agent answer what the verdict asks it to keep, if that is anything.
func answerKeeping(f *facts, answer v1alpha1.Kept) {
	if v := judge.Workload(*f); !v.Keep.IsNothing() {
		f.Keeping = &v1alpha1.KeepRequest{
			Spec:   v1alpha1.KeepRequestSpec{Digest: v.Digest, For: metav1.Duration{Duration: v.Keep.For}, PVCs: v.Keep.PVCs, VRG: v.Keep.VRG, Objects: v.Keep.Objects},
			Status: v1alpha1.KeepRequestStatus{Done: true, Kept: answer},
		}
	}
}

func date(answer judge.Answer, created *metav1.Time) {
	for i := range answer.Objects {
		answer.Objects[i].Created = created
	}
}

func details(f *facts) *appset.Details { return appset.Of(f.Workload) }

// both has both witnesses list an object, and the live copy too unless it is to be a stranger.
func both(o v1alpha1.FoundObject, atHome bool) func(*facts) {
	return func(f *facts) {
		f.OldCopy.Objects = append(f.OldCopy.Objects, o)
		toolLists(o.Resource)(f)
		if atHome {
			details(f).Live.Status.Resources = append(details(f).Live.Status.Resources, argocd.ResourceStatus{Ref: o.Resource, Status: "Synced"})
		}
	}
}

// toolLists has only the tool list an object.
func toolLists(ref kube.Ref) func(*facts) {
	return func(f *facts) { f.Listing.Delete = append(f.Listing.Delete, v1alpha1.FoundObject{Resource: ref}) }
}

// unlisted has only the agent find an object.
func unlisted(o v1alpha1.FoundObject) func(*facts) {
	return func(f *facts) { f.OldCopy.Objects = append(f.OldCopy.Objects, o) }
}

func found(ref kube.Ref, marks ...v1alpha1.Mark) v1alpha1.FoundObject {
	return v1alpha1.FoundObject{Resource: ref, UID: types.UID(ref.Name), Marks: marks}
}

func inVRG(o v1alpha1.FoundObject, role v1alpha1.Role) v1alpha1.FoundObject {
	o.Groups = []v1alpha1.GroupRole{{Name: "other/other", Role: role}}
	return o
}

func all(changes ...func(*facts)) func(*facts) {
	return func(f *facts) {
		for _, change := range changes {
			change(f)
		}
	}
}

func annotated(name, value string) func(*facts) {
	return func(f *facts) { metav1.SetMetaDataAnnotation(&f.DRPC.ObjectMeta, name, value) }
}

func oldApplication(cluster string, owners ...metav1.OwnerReference) func(*facts) {
	return func(f *facts) {
		app := &argocd.Application{ObjectMeta: metav1.ObjectMeta{Name: "shop-east", OwnerReferences: owners}}
		app.Spec.Destination.Name, details(f).OldTarget, details(f).OldApplication = cluster, cluster, app
	}
}

func relocated(f *facts) { f.DRPC.Spec.Action, f.DRPC.Status.Phase = "Relocate", "Relocated" }

func reasons(v judge.Verdict) string {
	var names []string
	for _, reason := range v.Reasons {
		names = append(names, reason.Reason)
	}
	return strings.Join(names, ",")
}
