package judge_test

import (
	"strings"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

func TestWhatStopsNothing(t *testing.T) {
	crd := kube.Ref{Group: kube.CRD.Group, Kind: kube.CRD.Kind, Name: "things.example.com"}
	for name, row := range map[string]struct {
		change       func(*facts)
		delete, stay int
	}{
		"a Namespace that is kept":          {both(found(namespace, v1alpha1.MarkKept), false), 2, 1},
		"a CRD":                             {toolLists(crd), 2, 1},
		"VolSync's own PVC":                 {both(found(cache, v1alpha1.MarkReplication), true), 3, 0},
		"a replicated PVC of an owner":      {unlisted(inVRG(found(cache, v1alpha1.MarkOwned), v1alpha1.RoleSecondary)), 3, 0},
		"a finished hook":                   {both(found(rates, v1alpha1.MarkFinishedHook), false), 3, 0},
		"a skip annotation that says false": {annotated(v1alpha1.SkipAnnotation, "false"), 2, 0},
		"a home with no add-on":             {func(f *facts) { f.HomeCopy = judge.Answer{} }, 2, 0},
	} {
		f := load(t, push)
		row.change(f)
		if v := judge.Workload(*f); v.Permit(nil) == nil || len(v.Plan.Delete) != row.delete || len(v.Plan.Stay) != row.stay {
			t.Errorf("%s gave %+v", name, v)
		}
	}
}

func TestAStandingApprovalCoversOnlyWhatDescribesTheWorkload(t *testing.T) {
	unreplicated := both(found(cache), true)
	for name, row := range map[string]struct {
		in, approve, left string
		cause             func(*facts)
	}{
		"an unreplicated volume":      {push, "ClusterScopedResource, UnreplicatedVolume", "", unreplicated},
		"beside another reason":       {push, "UnreplicatedVolume", "ManualMode", all(unreplicated, func(f *facts) { f.Manual = true })},
		"a reason about the disaster": {push, "NotInLiveCopy", "NotInLiveCopy", both(found(rates), false)},
		"an unknown":                  {push, "UnreplicatedVolume", "UnreplicatedVolume", unlisted(found(cache, v1alpha1.MarkOwnerUnknown))},
		"in a relocation":             {push, "UnreplicatedVolume", "UnreplicatedVolume,NoFailoverRecorded", all(unreplicated, relocated)},
		"a tenant's ClusterRole": {subscribed, "ClusterScopedResource", "ClusterScopedResource", func(f *facts) {
			f.OldCopy.Deployer.Resources, f.HomeCopy.Deployer.Resources = append(f.OldCopy.Deployer.Resources, role), append(f.HomeCopy.Deployer.Resources, role)
		}},
	} {
		f := load(t, row.in)
		all(row.cause, annotated(v1alpha1.ApproveAnnotation, row.approve))(f)
		v := judge.Workload(*f)
		if reasons(v) != row.left || (len(v.Notes) > 0) != (len(v.Standing) == 0) {
			t.Errorf("%s left %q, with the notes %v", name, reasons(v), v.Notes)
		}
		if permit := v.Permit(nil); row.left == "" && (permit == nil || !strings.Contains(permit.Record().Approval.By, v1alpha1.ApproveAnnotation)) {
			t.Errorf("%s: the record does not name the annotation", name)
		}
	}
}

func TestTheDigestCoversEveryObjectAndMessage(t *testing.T) {
	changes := []func(*facts){
		func(*facts) {}, both(found(rates), true), func(f *facts) { f.Manual = true }, annotated(v1alpha1.ModeAnnotation, "manual"),
		func(f *facts) { f.OldCopy.Objects[deployment].UID = "replaced" }, func(f *facts) { f.ID = "other" },
	}
	digests := map[string]bool{}
	for _, change := range changes {
		f := load(t, push)
		change(f)
		digests[judge.Workload(*f).Digest] = true
	}
	if len(digests) != len(changes) {
		t.Errorf("%d different verdicts have %d digests", len(changes), len(digests))
	}
}
