package workload

import (
	"strconv"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// MoveName names a DRPC's WorkloadMove. It is fixed, so that a second attempt to create it fails.
func MoveName(drpc *ramen.DRPC, sequence int64) string {
	stem := strings.TrimRight(drpc.Name[:min(len(drpc.Name), 48)], "-.")
	return stem + "-move-" + phrase.Digest(6, string(drpc.UID), drpc.Name, strconv.FormatInt(sequence, 10))
}

// MoveID is what the rosters and the agents call a move.
func MoveID(move *v1alpha1.WorkloadMove) string {
	return phrase.Digest(roster.IDDigits, "move", string(move.UID), kube.Key(move))
}

// RestoreMoveStatus is RestoreStatus for a WorkloadMove.
func RestoreMoveStatus(move *v1alpha1.WorkloadMove) bool {
	if move.Spec.FinalStatus == nil || move.Status.Phase != "" {
		return false
	}
	if move.Status = *move.Spec.FinalStatus.DeepCopy(); !move.Status.Phase.Ended() {
		move.Status.Phase = v1alpha1.MoveSuperseded
	}
	return true
}

// Episode is the same for the move and the clean-ups that one action of a DRPC brings, and differs for the next.
func Episode(drpc *ramen.DRPC) string {
	return phrase.Digest(roster.IDDigits, string(drpc.UID), kube.Key(drpc), strconv.FormatInt(drpc.Generation, 10))
}

// IsAnswered reports whether the agent has done all that a request, which may be nil, now asks.
func IsAnswered(request *v1alpha1.KeepRequest) bool {
	return request != nil && request.Status.Done && request.Status.ObservedGeneration == request.Generation
}
