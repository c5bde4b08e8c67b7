package status

import (
	"fmt"
	"slices"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// Approvable says why a clean-up cannot be approved, or nothing if it can.
func Approvable(cleanup *v1alpha1.FailoverCleanup) error {
	status := cleanup.Status
	switch {
	case status.Phase == v1alpha1.PhaseNeedsApproval && status.Digest != "" && status.Preview != nil:
		return nil
	case (status.Phase == v1alpha1.PhaseBlocked || status.Phase == v1alpha1.PhaseWaiting) && len(holding(status.Reasons)) > 0:
		first := holding(status.Reasons)[0]
		return fmt.Errorf("%s is %s (%s), which no approval overrides. %s", cleanup.Name, status.Phase, first.Reason, phrase.Plain(first.Message))
	}
	return fmt.Errorf("%s is in phase %q, so there is nothing to approve", cleanup.Name, status.Phase)
}

// ByReason gives the clean-ups on a cluster that need approval for these reasons and no other. It says why it
// passes over the rest of those that have one of them.
func ByReason(hub index.View, namespace, cluster string, reasons []string) (chosen []*v1alpha1.FailoverCleanup, passedOver []string, err error) {
	for _, reason := range reasons {
		if err := checkReason(reason); err != nil {
			return nil, nil, err
		}
	}
	asked := func(r v1alpha1.Reason) bool { return slices.Contains(reasons, r.Reason) }
	for _, cleanup := range kube.ByKey(index.Find[*v1alpha1.FailoverCleanup](hub, index.Cluster(cluster))) {
		status := cleanup.Status
		others := kube.Filter(holding(status.Reasons), func(r v1alpha1.Reason) bool { return !asked(r) })
		switch {
		case namespace != "" && cleanup.Namespace != namespace, status.Phase.Finished(), status.Phase.Active(), !slices.ContainsFunc(status.Reasons, asked):
		case len(others) > 0:
			passedOver = append(passedOver, fmt.Sprintf("%s is left out: it also has %s.", cleanup.Name, others[0].Reason))
		case Approvable(cleanup) == nil:
			chosen = append(chosen, cleanup)
		}
	}
	if len(chosen) == 0 {
		err = fmt.Errorf("no clean-up on %s waits for approval of just %s", cluster, strings.Join(reasons, " and "))
	}
	return chosen, passedOver, err
}

// ApprovableReasons lists the reasons that an approval overrides.
func ApprovableReasons() []string {
	var names []string
	for _, rule := range orphans.Reasons() {
		if rule.Verdict == v1alpha1.PhaseNeedsApproval {
			names = append(names, rule.Reason)
		}
	}
	return names
}

func checkReason(reason string) error {
	if slices.Contains(ApprovableReasons(), reason) {
		return nil
	}
	return fmt.Errorf("no approval overrides %q; it overrides only %s", reason, strings.Join(ApprovableReasons(), ", "))
}
