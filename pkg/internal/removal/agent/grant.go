package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

const (
	roleName     = v1alpha1.AddOnName + ":grant"
	agentAccount = v1alpha1.AddOnName + "-agent"
)

// Check refuses an order that names anything beyond the workload. The names come from the very agent that gets the right.
func Check(q v1alpha1.Question, order *v1alpha1.Order) error {
	if len(order.Targets) == 0 {
		return errors.New("all of the old copy is marked to be kept, so there is nothing to delete")
	}
	deletion := kind.DeletionOf(q.Kind)
	for _, target := range order.Targets {
		if deletion == nil || !deletion.MayTarget(q, target.Resource) || target.UID == "" {
			return fmt.Errorf("the agent named %q, which is not this workload's to delete", target.Resource)
		}
	}
	return nil
}

// rulesFor gives, for each namespace, the rights that a cluster's present orders need.
func rulesFor(inventories []*v1alpha1.WorkloadInventory) map[string][]rbacv1.PolicyRule {
	rules := map[string][]rbacv1.PolicyRule{}
	for _, inventory := range kube.ByKey(inventories) {
		order := inventory.Spec.Order
		if order == nil || Check(inventory.Spec.Question, order) != nil {
			continue
		}
		if state := answerTo(inventory).State; state == v1alpha1.OrderDone || state == v1alpha1.OrderStopped {
			continue
		}
		for _, target := range order.Targets {
			rule := rbacv1.PolicyRule{APIGroups: []string{target.Group}, Resources: kube.Plurals(target.Kind), Verbs: kind.DeletionOf(inventory.Spec.Kind).Verbs()}
			rules[target.Namespace] = addName(rules[target.Namespace], rule, target.Name)
		}
	}
	return rules
}

func addName(rules []rbacv1.PolicyRule, rule rbacv1.PolicyRule, name string) []rbacv1.PolicyRule {
	at := slices.IndexFunc(rules, func(other rbacv1.PolicyRule) bool {
		return other.APIGroups[0] == rule.APIGroups[0] && other.Resources[0] == rule.Resources[0] && len(other.Verbs) == len(rule.Verbs)
	})
	if at < 0 {
		at, rules = len(rules), append(rules, rule)
	}
	rules[at].ResourceNames = append(rules[at].ResourceNames, name)
	return rules
}

// Grant takes one step towards the ManifestWork that lends a cluster's agent just the rights that its orders need, and
// reports whether it is there. A Role is emptied before it is dropped, since a lost hub's work may own it too and so keep it.
func Grant(ctx context.Context, writer client.Writer, cluster string, addOn *ocm.AddOn, current *ocm.Work, inventories []*v1alpha1.WorkloadInventory) (settled bool, err error) {
	rules, namespace := map[string][]rbacv1.PolicyRule{}, ""
	if addOn != nil && addOn.DeletionTimestamp == nil {
		rules, namespace = rulesFor(inventories), ocm.AgentNamespace(addOn)
	}
	wanted := &ocm.Work{ObjectMeta: metav1.ObjectMeta{Namespace: cluster, Name: v1alpha1.GrantName, Labels: map[string]string{ocm.NoBackupLabel: "true"}}}
	settled = true
	if current != nil {
		wanted = current.DeepCopy()
		for _, role := range rolesIn(current) {
			if _, needed := rules[role.Namespace]; !needed && (len(role.Rules) > 0 || !isApplied(current)) {
				rules[role.Namespace], settled = nil, false
			}
		}
	}
	if wanted.Spec.Workload.Manifests, err = manifestsFor(rules, namespace); err != nil {
		return false, err
	}
	digest := phrase.Digest(16, fmt.Sprint(rules), namespace)
	metav1.SetMetaDataAnnotation(&wanted.ObjectMeta, digestAnnotation, digest)
	switch {
	case current == nil && len(rules) == 0:
		return true, nil
	case current == nil:
		return settled, writer.Create(ctx, wanted)
	case current.DeletionTimestamp != nil:
		return len(rules) == 0, nil
	case len(rules) == 0:
		return true, client.IgnoreNotFound(writer.Delete(ctx, current, client.Preconditions{ResourceVersion: &current.ResourceVersion}))
	case current.Annotations[digestAnnotation] == digest:
		return settled, nil
	}
	return settled, writer.Update(ctx, wanted)
}

// digestAnnotation lets the manifests be compared, however the API server has written them.
const digestAnnotation = v1alpha1.GroupName + "/digest"

func isApplied(work *ocm.Work) bool {
	applied := meta.FindStatusCondition(work.Status.Conditions, workv1.WorkApplied)
	if applied == nil || applied.ObservedGeneration != work.Generation {
		return false
	}
	// A Role whose namespace is gone cannot be applied, and is gone with it.
	return !slices.ContainsFunc(work.Status.ResourceStatus.Manifests, func(m workv1.ManifestCondition) bool {
		failure := meta.FindStatusCondition(m.Conditions, workv1.ManifestApplied)
		return failure != nil && failure.Status != metav1.ConditionTrue && !strings.Contains(failure.Message, "not found")
	}) && (applied.Status == metav1.ConditionTrue || len(work.Status.ResourceStatus.Manifests) > 0)
}

func rolesIn(work *ocm.Work) []rbacv1.Role {
	var roles []rbacv1.Role
	for _, manifest := range work.Spec.Workload.Manifests {
		var role rbacv1.Role
		if json.Unmarshal(manifest.Raw, &role) == nil && role.Kind == "Role" {
			roles = append(roles, role)
		}
	}
	return roles
}

func manifestsFor(rules map[string][]rbacv1.PolicyRule, agentNamespace string) ([]workv1.Manifest, error) {
	var manifests []workv1.Manifest
	for _, namespace := range slices.Sorted(maps.Keys(rules)) {
		named, version := metav1.ObjectMeta{Namespace: namespace, Name: roleName}, rbacv1.SchemeGroupVersion.String()
		objects := []runtime.Object{&rbacv1.Role{TypeMeta: metav1.TypeMeta{APIVersion: version, Kind: "Role"}, ObjectMeta: named, Rules: rules[namespace]}}
		if len(rules[namespace]) > 0 {
			objects = append(objects, &rbacv1.RoleBinding{
				TypeMeta: metav1.TypeMeta{APIVersion: version, Kind: "RoleBinding"}, ObjectMeta: named,
				RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: roleName},
				Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: agentNamespace, Name: agentAccount}},
			})
		}
		for _, o := range objects {
			raw, err := json.Marshal(o)
			if err != nil {
				return nil, err
			}
			manifests = append(manifests, workv1.Manifest{RawExtension: runtime.RawExtension{Raw: raw}})
		}
	}
	return manifests, nil
}

// RevokeAll takes one step towards taking back every right that was lent. It gives removal.ErrNotYet until none is left.
func RevokeAll(ctx context.Context, hubClient client.Client) error {
	var grants workv1.ManifestWorkList
	if err := hubClient.List(ctx, &grants, client.MatchingFields{"metadata.name": v1alpha1.GrantName}); err != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("listing the agents' grants: %w", err)
	}
	var problems []error
	for i, grant := range grants.Items {
		if settled, err := Grant(ctx, hubClient, grant.Namespace, nil, &grants.Items[i], nil); err != nil || !settled {
			problems = append(problems, cmp.Or(err, removal.NotYet("cluster "+grant.Namespace+" to empty the Roles of ManifestWork "+grant.Name+
				"; if it is gone for good, delete that work")))
		}
	}
	return errors.Join(problems...)
}
