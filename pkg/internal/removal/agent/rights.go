package agent

import (
	"errors"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/csi"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Check refuses an order that names anything beyond the workload. The names come from the very agent that gets the right.
func Check(q v1alpha1.Question, order *v1alpha1.Order) error {
	if len(order.Targets) == 0 {
		return errors.New("all of the old copy is marked to be kept, so there is nothing to delete")
	}
	deletion := kind.DeletionOf(q.Kind)
	for _, target := range order.Targets {
		isOwnVRG := target.Resource == ramen.RefOf(q.VolumeGroup)
		if deletion == nil || !deletion.MayTarget(q, target.Resource) && !isOwnVRG || target.UID == "" {
			return fmt.Errorf("the agent named %q, which is not this workload's to delete", target.Resource)
		}
	}
	return nil
}

// isOpen reports an inventory with a sound order that the agent has not ended.
func isOpen(inventory *v1alpha1.WorkloadInventory) bool {
	return inventory.Spec.Order != nil && !hasEnded(inventory) && Check(inventory.Spec.Question, inventory.Spec.Order) == nil
}

func hasEnded(inventory *v1alpha1.WorkloadInventory) bool {
	state := answerTo(inventory).State
	return state == v1alpha1.OrderDone || state == v1alpha1.OrderStopped
}

// mayCascade reports an order that could go on deleting by itself. An agent that is silent may have begun.
func mayCascade(inventory *v1alpha1.WorkloadInventory) bool {
	return isOpen(inventory) && len(kind.CascadingTargets(inventory.Spec.Kind, inventory.Spec.Order)) > 0
}

// verbsFor leaves an order that is being stopped just the right to halt.
func verbsFor(name v1alpha1.WorkloadKind, target kube.Ref, stopping bool) []string {
	verbs := sets.New[string]()
	switch {
	case stopping:
	case ramen.IsVRG(target):
		verbs.Insert("delete")
	default:
		verbs.Insert(kind.DeletionOf(name).Verbs(target)...)
	}
	if kind.Cascades(name, target) {
		verbs.Insert("get", "patch")
	}
	return sets.List(verbs)
}

// rules gives, for each namespace, the rights that the cluster's open orders need, and the deletion of its snapshots that are due.
func (g Grant) rules() map[string][]rbacv1.PolicyRule {
	rules := map[string][]rbacv1.PolicyRule{}
	if g.AddOn == nil {
		return rules
	}
	plurals := report.PluralsIn(g.AddOn.Status.Conditions)
	for _, inventory := range kube.ByKey(kube.Filter(g.Inventories, isOpen)) {
		for _, target := range inventory.Spec.Order.Targets {
			verbs := verbsFor(inventory.Spec.Kind, target.Resource, inventory.Spec.Order.Stop || g.AddOn.DeletionTimestamp != nil)
			if len(verbs) == 0 {
				continue
			}
			rule := rbacv1.PolicyRule{APIGroups: []string{target.Group}, Resources: plurals.Of(kube.KindOf(target.Resource)), Verbs: verbs}
			rules[target.Namespace] = addName(rules[target.Namespace], rule, target.Name)
		}
	}
	// An agent has no standing right to delete a snapshot, since that would hold for anyone's.
	for _, snapshot := range report.HoldingsIn(g.AddOn.Status.Conditions).Due {
		if g.AddOn.DeletionTimestamp == nil {
			rule := rbacv1.PolicyRule{APIGroups: []string{csi.Snapshots.Group}, Resources: []string{csi.Snapshots.Resource}, Verbs: []string{"delete"}}
			rules[snapshot.Namespace] = addName(rules[snapshot.Namespace], rule, snapshot.Name)
		}
	}
	return rules
}

func addName(rules []rbacv1.PolicyRule, rule rbacv1.PolicyRule, name string) []rbacv1.PolicyRule {
	at := slices.IndexFunc(rules, func(other rbacv1.PolicyRule) bool {
		return slices.Equal(other.APIGroups, rule.APIGroups) && slices.Equal(other.Resources, rule.Resources) && slices.Equal(other.Verbs, rule.Verbs)
	})
	if at < 0 {
		at, rules = len(rules), append(rules, rule)
	}
	rules[at].ResourceNames = append(rules[at].ResourceNames, name)
	return rules
}
