package judge

import (
	"cmp"
	"fmt"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// Approve is the end of a remedy that needs consent.
func (f *Facts) Approve() string {
	return "`failover-cleanup approve " + phrase.Shell(cmp.Or(f.Cleanup, f.Application)) + "`"
}

// Kubectl gives a command for one object on the old cluster.
func (f *Facts) Kubectl(verb string, ref kube.Ref, more ...string) string {
	return kube.Kubectl(f.Old.Name, verb, ref, more...)
}

// StartAfresh is the command that drops the workload's FailoverCleanups, with their records.
func (f *Facts) StartAfresh() string {
	return fmt.Sprintf("`kubectl delete failovercleanups -n %s -l %s=%s`", phrase.Shell(f.Namespace), v1alpha1.WorkloadLabel, f.ID)
}

func (f *Facts) patchDRPC(action ramenv1.DRAction, field, cluster string) string {
	patch := fmt.Sprintf(`{"spec":{"action":%q,%q:%q}}`, action, field, cluster)
	return fmt.Sprintf("`kubectl patch drplacementcontrol -n %s %s --type merge -p %s`", phrase.Shell(f.DRPC.Namespace), phrase.Shell(f.DRPC.Name), phrase.Shell(patch))
}
