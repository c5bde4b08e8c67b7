// Package workload is a protected workload as every kind has it, with no deployment tool's types in it.
package workload

import (
	"cmp"
	"strconv"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Protection is what Ramen and OCM say of one DRPC. Its objects are shared, and must not be changed.
type Protection struct {
	DRPC   *ramen.DRPC
	Policy *ramen.Policy
	// Placement is nil where a PlacementRule stands in its place.
	Placement *ocm.Placement
	// Decisions are the Placement's, and any other that the workload follows.
	Decisions []*ocm.Decision
	// Home is where the workload should run, and Old the cluster on which a copy would be an orphan.
	Home, Old Site
	// MoveAsked is set when the DRPC asks for Old, while Ramen still has the workload at Home.
	MoveAsked bool
}

// Site is one cluster.
type Site struct {
	Name string
	// Cluster is nil when the hub has no such ManagedCluster.
	Cluster *ocm.Cluster
}

// Workload is one protected workload, as seen from one cluster that is not its home.
type Workload struct {
	Protection
	// ID changes with the DRPC's UID and generation, so that an old report matches nothing.
	ID string
	// Application is the old copy's name, and ApplicationSet is empty where there is none.
	Application, ApplicationSet string
	// Namespace is where its FailoverCleanup stands.
	Namespace string
	// Question asks the old cluster for its copy, and HomeQuestion asks the home.
	Question, HomeQuestion v1alpha1.Question
	// Departed is set when a copy on the old cluster would be an orphan.
	Departed bool
	// Settled is set when a copy that is still there is its owner's choice, and no longer ours to delete.
	Settled bool
	// Moving is set when the workload can start at home only after the old copy is gone.
	Moving bool
	// ToolIsDeleting is set while the deploying tool removes the old copy by itself, as in an ordinary move.
	ToolIsDeleting bool
	// OptOuts names the kind's own objects that have the skip annotation.
	OptOuts []string
	// Details is the kind's own knowledge. Only that kind, and the methods for it, look inside.
	Details any
}

// Gap is a protected workload whose orphans cannot be looked for.
type Gap = roster.Gap

// New gives a workload of a kind. The identity tells it from others of the same DRPC on the same cluster.
func New(p Protection, kind v1alpha1.WorkloadKind, application string, identity ...string) *Workload {
	id := []string{string(p.DRPC.UID), kube.Key(p.DRPC), strconv.FormatInt(p.DRPC.Generation, 10), p.Old.Name}
	return &Workload{
		Protection: p, ID: phrase.Digest(roster.IDDigits, append(id, identity...)...), Application: application, Namespace: p.DRPC.Namespace,
		Question:     v1alpha1.Question{Kind: kind, Application: application, MoveTarget: p.MoveAsked},
		HomeQuestion: v1alpha1.Question{Kind: kind, Application: application, Live: true},
		Departed:     !ocm.Chosen(p.Old.Name, p.Decisions),
	}
}

// Kind is what deployed the workload.
func (w *Workload) Kind() v1alpha1.WorkloadKind { return w.Question.Kind }

// PlacementName gives the kind and the name of what places the workload.
func (p Protection) PlacementName() string {
	namespace, name := ramen.PlacementOf(p.DRPC)
	return cmp.Or(p.DRPC.Spec.PlacementRef.Kind, "Placement") + " " + namespace + "/" + name
}

// IsWithdrawnForRelocation reports that Ramen has taken a deployed workload off the old cluster, and waits for it to go.
func (p Protection) IsWithdrawnForRelocation() bool {
	return ramen.RelocatesNow(p.DRPC) && !p.MoveAsked && len(p.Decisions) > 0 && !ocm.Chosen(p.Old.Name, p.Decisions)
}

// VRG gives, as namespace/name, the VRG of a workload that is deployed to a namespace.
func (p Protection) VRG(destination string) string {
	return ramen.VRGNamespace(p.DRPC, destination) + "/" + p.DRPC.Name
}

// Listed is the workload as a roster has it.
func (w *Workload) Listed() roster.Listed {
	listed := roster.Listed{ID: w.ID, Question: w.Question, Move: roster.Move{
		RamenWaits: ramen.WaitsForOldCopy(w.DRPC) && !w.MoveAsked, ToolIsDeleting: w.ToolIsDeleting,
		Relocating: w.Moving && !ramen.IsPaused(w.DRPC) && w.DRPC.DeletionTimestamp == nil,
	}}
	if start := w.DRPC.Status.ActionStartTime; start != nil && !w.Moving {
		listed.ActionStart = start.UTC()
	}
	return listed
}

// SplitDecisions gives the decisions that the named clean-up made, and the others.
func (p Protection) SplitDecisions(cleanup string) (ours, others []*ocm.Decision) {
	for _, decision := range p.Decisions {
		if cleanup != "" && decision.Labels[v1alpha1.CleanupLabel] == cleanup {
			ours = append(ours, decision)
		} else {
			others = append(others, decision)
		}
	}
	return ours, others
}

// Wanted reports whether a decision that the named clean-up did not make sends the workload to the old cluster.
func (w *Workload) Wanted(cleanup string) bool {
	_, others := w.SplitDecisions(cleanup)
	return !w.Moving && ocm.Chosen(w.Old.Name, others)
}
