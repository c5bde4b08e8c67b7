// Package index gives the keys by which hub objects are looked up, so that the manager's cache and an offline
// snapshot answer the rules' questions in the same way, and neither has to search.
package index

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/policyloops"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// HoldPrefix and a FailoverCleanup's name make the finalizer by which it holds Ramen's decision.
const HoldPrefix = "hold." + v1alpha1.GroupName + "/"

// Ours finds every decision that a clean-up made.
const Ours = "ours"

// Set finds the Applications that an ApplicationSet controls, and its FailoverCleanups.
func Set(namespace, name string) string { return "set:" + namespace + "/" + name }

// Application finds the FailoverCleanups whose preview has this name.
func Application(namespace, name string) string { return "application:" + namespace + "/" + name }

// Target finds the Applications that deploy to a cluster's name or address.
func Target(target string) string { return "target:" + target }

// Placement finds the ApplicationSets, DRPCs and decisions of Placements of this name, in any namespace.
func Placement(name string) string { return "placement:" + name }

// Namespace finds the decisions and ApplicationSets in a namespace.
func Namespace(name string) string { return "namespace:" + name }

// Policy finds the DRPCs under a DRPolicy.
func Policy(name string) string { return "policy:" + name }

// Cluster finds the DRPolicies that include a cluster, and its FailoverCleanups.
func Cluster(name string) string { return "cluster:" + name }

// DRPC finds the FailoverCleanups of a DRPC, given as namespace/name.
func DRPC(key string) string { return "drpc:" + key }

// Workload finds the FailoverCleanups with a roster id.
func Workload(id string) string { return "workload:" + id }

// Phase finds the FailoverCleanups in a phase.
func Phase(phase v1alpha1.Phase) string { return "phase:" + string(phase) }

// Cleanup finds the Application and the decisions that a FailoverCleanup made, took or holds.
func Cleanup(namespace, name string) string { return "cleanup:" + namespace + "/" + name }

// Claim finds the Applications and policy copies that share one of policyloop's keys.
func Claim(key string) string { return "claim:" + key }

// Project finds the Applications in projects of this name.
func Project(name string) string { return "project:" + name }

// Keys gives all the keys of an object.
func Keys(o metav1.Object) []string {
	switch o := o.(type) {
	case *argocd.Application:
		keys := append(each(Claim, policyloops.Keys(o)), Target(o.Target()), Project(o.Spec.Project))
		if set := argocd.ControllingSet(o); set != "" {
			keys = append(keys, Set(o.Namespace, set))
		}
		if cleanup := judge.CleanupOf(o); cleanup != "" {
			keys = append(keys, Cleanup(o.Namespace, cleanup))
		}
		return keys
	case *argocd.ApplicationSet:
		return append(each(Placement, roster.PlacementsFollowedBy(o)), Namespace(o.Namespace))
	case *ocm.Decision:
		keys := []string{Placement(o.Labels[ocm.PlacementLabel]), Namespace(o.Namespace)}
		if o.Labels[v1alpha1.CleanupLabel] != "" {
			keys = append(keys, Ours)
		}
		return append(keys, each(func(name string) string { return Cleanup(o.Namespace, name) }, CleanupsOf(o))...)
	case *ramen.DRPC:
		return []string{Placement(o.Spec.PlacementRef.Name), Policy(o.Spec.DRPolicyRef.Name)}
	case *ramen.Policy:
		return each(Cluster, o.Spec.DRClusters)
	case *v1alpha1.FailoverCleanup:
		return []string{
			DRPC(o.Spec.DRPlacementControl), Cluster(o.Spec.Cluster), Workload(o.Spec.WorkloadID), Phase(o.Status.Phase),
			Set(o.Namespace, o.Spec.ApplicationSet), Application(o.Namespace, o.Spec.Application),
		}
	case *metav1.PartialObjectMetadata:
		return each(Claim, policyloops.KeysOfCopy(o))
	}
	return nil
}

// CleanupsOf names the clean-ups that made or hold a decision.
func CleanupsOf(decision metav1.Object) []string {
	var names []string
	if name := decision.GetLabels()[v1alpha1.CleanupLabel]; name != "" {
		names = append(names, name)
	}
	for _, finalizer := range decision.GetFinalizers() {
		if name, ok := strings.CutPrefix(finalizer, HoldPrefix); ok {
			names = append(names, name)
		}
	}
	return names
}

func each(key func(string) string, values []string) []string {
	keys := make([]string, len(values))
	for i, value := range values {
		keys[i] = key(value)
	}
	return keys
}
