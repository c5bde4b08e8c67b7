package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

const (
	roleName     = v1alpha1.AddOnName + ":grant"
	agentAccount = v1alpha1.AddOnName + "-agent"
	// digestAnnotation lets the manifests be compared, however the API server has written them.
	digestAnnotation = v1alpha1.GroupName + "/digest"
	// haltFinalizer keeps a disabled add-on, and so its agent, until that has halted its cascades.
	haltFinalizer = v1alpha1.GroupName + "/halt-cascades"
)

// Grant is what the rights of one cluster's agent follow from. Its objects are shared, and must not be changed.
type Grant struct {
	Cluster string
	// AddOn and Work are nil where there is none.
	AddOn       *ocm.AddOn
	Work        *ocm.Work
	Inventories []*v1alpha1.WorkloadInventory
}

// GrantOn reads a cluster's.
func GrantOn(view index.View, cluster string) Grant {
	return Grant{
		Cluster:     cluster,
		AddOn:       view.AddOn(cluster),
		Work:        index.Get[*ocm.Work](view, cluster, v1alpha1.GrantName),
		Inventories: index.Find[*v1alpha1.WorkloadInventory](view, index.Cluster(cluster)),
	}
}

// Reconcile takes one step towards lending the agent just the rights that its orders need, and reports whether it is there.
// The add-on is held before a right that could begin a cascade is lent.
func (g Grant) Reconcile(ctx context.Context, writer client.Writer) (settled bool, err error) {
	hold := slices.ContainsFunc(g.Inventories, mayCascade)
	if g.AddOn != nil && hold && g.AddOn.DeletionTimestamp == nil {
		if err := setHold(ctx, writer, g.AddOn, true); err != nil {
			return false, err
		}
	}
	settled, err = g.lend(ctx, writer)
	if g.AddOn != nil && !hold {
		err = cmp.Or(err, setHold(ctx, writer, g.AddOn, false))
	}
	return settled, err
}

func setHold(ctx context.Context, writer client.Writer, addOn *ocm.AddOn, held bool) error {
	// The metadata is enough for the patch, and the status can be long.
	return hub.SetFinalizer(ctx, writer, &ocm.AddOn{ObjectMeta: *addOn.ObjectMeta.DeepCopy()}, haltFinalizer, held)
}

// lend empties a Role before it drops it, since a lost hub's work may own it too and so keep it.
func (g Grant) lend(ctx context.Context, writer client.Writer) (settled bool, err error) {
	rules, current := g.rules(), g.Work
	wanted := &ocm.Work{ObjectMeta: metav1.ObjectMeta{Namespace: g.Cluster, Name: v1alpha1.GrantName, Labels: map[string]string{ocm.NoBackupLabel: "true"}}}
	settled = true
	if current != nil {
		wanted = current.DeepCopy()
		for _, role := range rolesIn(current) {
			if _, needed := rules[role.Namespace]; !needed && (len(role.Rules) > 0 || !tookEffect(current, role.Namespace)) {
				rules[role.Namespace], settled = nil, false
			}
		}
	}
	if wanted.Spec.Workload.Manifests, err = manifestsFor(rules, g.AddOn); err != nil {
		return false, err
	}
	digest := digestOf(wanted.Spec.Workload.Manifests)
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

func digestOf(manifests []workv1.Manifest) string {
	texts := make([]string, len(manifests))
	for i, manifest := range manifests {
		texts[i] = string(manifest.Raw)
	}
	return phrase.Digest(16, texts...)
}

// tookEffect reports whether a namespace has no Role but the work's present one. Each namespace counts by itself. A Role
// that was refused and does not exist, as when admission is against it or its namespace is gone, lends nothing.
func tookEffect(work *ocm.Work, namespace string) bool {
	tried := meta.FindStatusCondition(work.Status.Conditions, workv1.WorkApplied)
	if tried == nil || tried.ObservedGeneration != work.Generation {
		return false
	}
	return !slices.ContainsFunc(work.Status.ResourceStatus.Manifests, func(m workv1.ManifestCondition) bool {
		isTheRole := m.ResourceMeta.Kind == "Role" && m.ResourceMeta.Namespace == namespace
		return isTheRole && meta.IsStatusConditionFalse(m.Conditions, workv1.ManifestApplied) && meta.IsStatusConditionTrue(m.Conditions, workv1.ManifestAvailable)
	})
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

func manifestsFor(rules map[string][]rbacv1.PolicyRule, addOn *ocm.AddOn) ([]workv1.Manifest, error) {
	var manifests []workv1.Manifest
	for _, namespace := range slices.Sorted(maps.Keys(rules)) {
		// Without the label, Ramen's capture of the namespace would carry the Role to the new home.
		named := metav1.ObjectMeta{Namespace: namespace, Name: roleName, Labels: map[string]string{ocm.NoBackupLabel: "true"}}
		version := rbacv1.SchemeGroupVersion.String()
		objects := []runtime.Object{&rbacv1.Role{TypeMeta: metav1.TypeMeta{APIVersion: version, Kind: "Role"}, ObjectMeta: named, Rules: rules[namespace]}}
		if len(rules[namespace]) > 0 {
			objects = append(objects, &rbacv1.RoleBinding{
				TypeMeta: metav1.TypeMeta{APIVersion: version, Kind: "RoleBinding"}, ObjectMeta: named,
				RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: roleName},
				Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: ocm.AgentNamespace(addOn), Name: agentAccount}},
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

// RevokeAll takes one step towards taking back every right that was lent, and letting go of the add-ons. It
// gives removal.ErrNotYet until none is left.
func RevokeAll(ctx context.Context, hubClient client.Client) error {
	var addOns addonv1alpha1.ManagedClusterAddOnList
	if err := hubClient.List(ctx, &addOns, client.MatchingFields{"metadata.name": v1alpha1.AddOnName}); err != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("listing the add-ons: %w", err)
	}
	var grants workv1.ManifestWorkList
	if err := hubClient.List(ctx, &grants, client.MatchingFields{"metadata.name": v1alpha1.GrantName}); err != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("listing the agents' grants: %w", err)
	}
	var problems []error
	for i := range addOns.Items {
		problems = append(problems, setHold(ctx, hubClient, &addOns.Items[i], false))
	}
	for i, grant := range grants.Items {
		if settled, err := (Grant{Cluster: grant.Namespace, Work: &grants.Items[i]}).lend(ctx, hubClient); err != nil || !settled {
			problems = append(problems, cmp.Or(err, removal.NotYet("cluster "+grant.Namespace+" to empty the Roles of ManifestWork "+grant.Name+
				"; if it is gone for good, delete that work")))
		}
	}
	return errors.Join(problems...)
}
