package judge_test

import (
	"strings"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

func terminatingClaim(finalizer string) func(*facts) {
	claim := found(cache, v1alpha1.MarkTerminating)
	claim.Finalizers = []string{finalizer}
	return unlisted(claim)
}

func oldGroupIs(role v1alpha1.Role) func(*facts) {
	return func(f *facts) { f.OldCopy.Group.Role = role }
}

// A group that turned primary over a claim that is being deleted would drop the claim's replica.
func TestARemedyPromotesOnlyADemotedGroupWhoseClaimsAreWhole(t *testing.T) {
	for name, row := range map[string]struct {
		change   func(*facts)
		promotes bool
	}{
		"a secondary group":             {all(), true},
		"a group that is being demoted": {oldGroupIs(v1alpha1.RoleDemoting), true},
		"a primary group":               {oldGroupIs(v1alpha1.RolePrimary), false},
		"no group":                      {func(f *facts) { f.OldCopy.Group = nil }, false},
		"no answer":                     {func(f *facts) { f.OldCopy = judge.Answer{Asked: true} }, false},
		"a claim that is being deleted": {terminatingClaim(ramen.ClaimFinalizer), false},
	} {
		f := load(t, push)
		f.DRPC.Spec.Action, f.DRPC.Status.Progression, f.HomeCopy.Objects = "Relocate", "Paused", nil
		row.change(f)
		first := judge.Workload(*f).Reasons[0]
		if first.Reason != "RelocationInterrupted" || strings.Contains(first.Message, "kubectl patch manifestwork -n east") != row.promotes {
			t.Errorf("%s gave %+v", name, first)
		}
	}
}

func TestEvictionIsAdvisedOnlyForRamensHoldUnderASecondaryGroup(t *testing.T) {
	for name, row := range map[string]struct {
		change  func(*facts)
		advised bool
	}{
		"Ramen's finalizer": {terminatingClaim(ramen.ClaimFinalizer), true},
		"another finalizer": {terminatingClaim("example.com/never"), false},
		"a primary group":   {all(terminatingClaim(ramen.ClaimFinalizer), oldGroupIs(v1alpha1.RolePrimary)), false},
	} {
		f := load(t, push)
		if row.change(f); (f.RamensHold() != "") != row.advised {
			t.Errorf("%s gave %q", name, f.RamensHold())
		}
	}
}
