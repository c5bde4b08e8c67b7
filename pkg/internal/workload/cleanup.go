package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// MaxRounds bounds how many FailoverCleanups one workload id can have at a time, finished ones included.
const MaxRounds = 100

// CleanupSpec describes the workload in a FailoverCleanup.
func (w *Workload) CleanupSpec() v1alpha1.FailoverCleanupSpec {
	return v1alpha1.FailoverCleanupSpec{
		Kind: w.Kind(), Cluster: w.Old.Name, Application: w.Application, ApplicationSet: w.ApplicationSet,
		DRPlacementControl: kube.Key(w.DRPC), WorkloadID: w.ID,
	}
}

// CleanupName names a workload's FailoverCleanup. It is fixed, so that a second attempt to create it fails, and
// short enough for a label. A copy that comes back gets the next round.
func CleanupName(spec v1alpha1.FailoverCleanupSpec, round int) string {
	stem := strings.TrimRight(spec.Application[:min(len(spec.Application), 56)], "-.")
	return stem + "-" + phrase.Digest(6, spec.WorkloadID, strconv.Itoa(round))
}

// Describes reports whether a FailoverCleanup is one that the manager would make for this workload. One from the
// first release has no kind.
func (w *Workload) Describes(cleanup *v1alpha1.FailoverCleanup) bool {
	spec := cleanup.Spec
	spec.Approval, spec.FinalStatus, spec.Kind = nil, nil, cmp.Or(spec.Kind, w.Kind())
	if spec != w.CleanupSpec() || cleanup.Namespace != w.Namespace {
		return false
	}
	for round := range MaxRounds {
		if cleanup.Name == CleanupName(spec, round) {
			return true
		}
	}
	return false
}

// Open gives the FailoverCleanup, among a workload's, that has not ended.
func Open(cleanups []*v1alpha1.FailoverCleanup) *v1alpha1.FailoverCleanup {
	sorted := kube.ByKey(cleanups)
	if at := slices.IndexFunc(sorted, func(c *v1alpha1.FailoverCleanup) bool { return !c.Status.Phase.Finished() }); at >= 0 {
		return sorted[at]
	}
	return nil
}

// RestoreStatus gives a FailoverCleanup that came from a hub backup its status again, and reports whether it did.
// Whatever the copy says, the clean-up is then finished.
func RestoreStatus(cleanup *v1alpha1.FailoverCleanup) bool {
	if cleanup.Spec.FinalStatus == nil || cleanup.Status.Phase != "" {
		return false
	}
	if cleanup.Status = *cleanup.Spec.FinalStatus.DeepCopy(); !cleanup.Status.Phase.Finished() {
		cleanup.Status.Phase = v1alpha1.PhaseWithdrawn
	}
	return true
}

// InventoryName names a FailoverCleanup's WorkloadInventories and its KeepRequest, which stand in the clusters' namespaces.
func InventoryName(namespace, cleanup string) string { return cleanup + "." + namespace }

// InventoryOwner is the reverse of InventoryName.
func InventoryOwner(inventory string) (namespace, cleanup string) {
	dot := strings.LastIndex(inventory, ".")
	return inventory[dot+1:], inventory[:max(dot, 0)]
}

// Acknowledge is the command by which a person says that they have dealt with what a clean-up warns of.
func Acknowledge(cleanup *v1alpha1.FailoverCleanup) string {
	return fmt.Sprintf("`kubectl annotate failovercleanup -n %s %s %s=true`", phrase.Shell(cleanup.Namespace), phrase.Shell(cleanup.Name), v1alpha1.AcknowledgedAnnotation)
}
