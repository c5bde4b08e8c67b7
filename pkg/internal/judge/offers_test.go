package judge_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
)

func TestACommandThatDeletesIsOfferedOnlyWhenNoOtherCheckObjects(t *testing.T) {
	unreplicated := func(f *facts) { f.OldCopy.Objects[1].Groups = nil }
	for offering, cause := range map[string]func(*facts){
		"ProtectionRemoved": func(f *facts) { f.DRPC.DeletionTimestamp = &late },
		"PullModel":         func(f *facts) { f.OldCopy.Deployer.Works = nil },
	} {
		for name, row := range map[string]struct {
			change    func(*facts)
			objection string
		}{
			"all is well":          {all(), ""},
			"manual mode":          {func(f *facts) { f.Manual = true }, ""},
			"a primary VRG":        {oldVRGIs(v1alpha1.RolePrimary), "VolumeGroupNotSecondary"},
			"a Namespace":          {unlisted(found(namespace)), "SharedResource"},
			"no live copy":         {func(f *facts) { f.HomeCopy.Deployer = nil }, "NoLiveCopy"},
			"an unreplicated PVC":  {unreplicated, "UnreplicatedVolume"},
			"one that is approved": {all(unreplicated, annotated(v1alpha1.ApproveAnnotation, "UnreplicatedVolume")), ""},
			"a guard":              {func(f *facts) { f.OldCopy.Deployer.Guard = "has the sync option Delete=false" }, "DeletionGuarded"},
		} {
			f := load(t, pull)
			all(cause, row.change)(f)
			v := judge.Workload(*f)
			message := v.Reasons[slices.IndexFunc(v.Reasons, func(r v1alpha1.Reason) bool { return r.Reason == offering })].Message
			if strings.Contains(message, "kubectl delete") != (row.objection == "") || !strings.Contains(message, row.objection) {
				t.Errorf("with %s, %s says: %s", name, offering, message)
			}
		}
	}
}
