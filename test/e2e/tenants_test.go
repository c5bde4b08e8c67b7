package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

func bind(f scenario.Fleet, namespace, role, user string) {
	f.Helper()
	f.Apply(f.Hub, fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[2]s, namespace: %[1]s},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'failover-cleanup:%[2]s'}, subjects: [{kind: User, name: %[3]s}]}`, namespace, role, user))
}

func TestATenantFollowsAndApprovesAMoveInTheirOwnNamespace(t *testing.T) {
	f := withDeliveries(beside(t))
	w := f.Stranded(spec{Name: unique("tenant"), Version: f.NewestRamen(), Subscribed: &subscribed{}})
	cleanup := w.Cleanups()[0]
	bind(f, w.Namespace, "viewer", "vera")
	bind(f, w.Namespace, "approver", "arno")
	as := func(user string, args ...string) scenario.Output {
		return f.Command("", append(args, "--as", user, "-n", w.Namespace)...)
	}
	says := func(user string, args []string, parts ...string) {
		t.Helper()
		f.AwaitText(fmt.Sprint(args), func() string {
			out := as(user, args...)
			return fmt.Sprint("exit ", out.Code, " ", out.Stdout, out.Stderr)
		}, append(parts, "exit 0 ")...)
	}
	says("vera", []string{"status"}, "again? No.", "ManualMode", "Not seen, for lack of rights", "-n "+w.Namespace)
	says("vera", []string{"explain", w.Name}, "ManualMode: ", w.Fill("Deployment NS/NAME"), "Not seen")
	says("vera", []string{"moves"}, "Failover from east to west", cleanup.Name)
	contains(t, f.Command("", "status", "--as", "vera").Stdout, "name it with -n")
	contains(t, as("vera", "approve", w.Name, "--yes").Stderr, "forbidden")
	f.AwaitMetric(f.Leader(), fmt.Sprintf(`failover_cleanup_open_cleanup{cleanup=%q,cluster="east",namespace=%q,phase="NeedsApproval",reason="ManualMode",workload=%q}`,
		cleanup.Name, w.Namespace, w.Name), isOne)

	says("arno", []string{"approve", w.Name, "--yes"}, "approved by arno")
	w.AwaitMoveFinished(ramenv1.ActionFailover)
	says("vera", []string{"history"}, "arno", w.Fill("Deployment NS/NAME"))
	says("vera", []string{"status", "--wait=2m"}, "Yes, as far as this namespace shows.")
	says("vera", []string{"status", "-o", "json"}, `"canFailOver": false`, `"notSeen"`)
}

func TestUnderVerifyApproverAnApprovalMustNameItsWriter(t *testing.T) {
	f, w := aloneWith(t, spec{Name: unique("verified"), DRPC: manualMode})
	policy := filepath.Join(programs.Root(), "manifests", "verify-approver")
	contains(t, f.Command("", "install", "--verify-approver", "--apply").Stdout, "validatingadmissionpolicybinding failover-cleanup-approver created")
	t.Cleanup(func() { f.Run(f.Hub, programs.Kubectl, "delete", "-k", policy) })
	cleanup := w.Demote().Await(needsApproval, "ManualMode")
	approve := func(by string, more ...string) error {
		patch := fmt.Sprintf(`{"spec": {"approval": {"digest": %q%s}}}`, cleanup.Status.Digest, by)
		_, err := f.Hub.Run(t.Context(), programs.Kubectl, append([]string{"patch", "failovercleanup", cleanup.Name, "-n", gitops, "--type=merge", "-p", patch}, more...)...)
		return err
	}
	for _, by := range []string{`, "by": "someone else"`, ""} {
		f.Eventually("admission refuses", func() error {
			err := approve(by, "--dry-run=server")
			return want(err != nil && strings.Contains(err.Error(), "must be your own user name, admin"), "it says %v", err)
		})
	}
	f.Must(approve(`, "by": "admin"`))
	w.AwaitCleaned("")
}

func TestTheManualOverlayDiffersOnlyInItsMode(t *testing.T) {
	f := beside(t)
	build := func(folder string) string {
		return f.Run(f.Hub, programs.Kubectl, "kustomize", filepath.Join(programs.Root(), folder))
	}
	automatic, manual := build("manifests"), build("manifests/manual")
	f.Must(want(manual != automatic && manual == strings.Replace(automatic, "- --mode=automatic", "- --mode=manual", 1), "the overlay builds:\n%s", manual))
}
