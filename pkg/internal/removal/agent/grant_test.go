package agent

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	_ "github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans" // It links every kind.
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

var (
	pull       = v1alpha1.Question{Kind: v1alpha1.KindPullApplicationSet, Application: "shop-east", DeployerNamespace: "gitops", Namespaces: []string{"shop"}}
	subscribed = v1alpha1.Question{Kind: v1alpha1.KindSubscription, Application: "shop", DeployerNamespace: "shop", Namespaces: []string{"shop"}}
	discovered = v1alpha1.Question{Kind: v1alpha1.KindDiscovered, Application: "shop", Namespaces: []string{"shop"}}
	push       = v1alpha1.Question{Kind: v1alpha1.KindApplicationSet, Application: "shop-east", DeployerNamespace: "gitops", Namespaces: []string{"shop"}}
)

func orderFor(group, kind, namespace, name string) *v1alpha1.Order {
	return &v1alpha1.Order{ID: "1", Targets: []v1alpha1.Target{{Resource: v1alpha1.Resource{Group: group, Kind: kind, Namespace: namespace, Name: name}, UID: "uid"}}}
}

func TestAnOrderNamesNothingBeyondTheWorkload(t *testing.T) {
	for name, c := range map[string]struct {
		question v1alpha1.Question
		order    *v1alpha1.Order
		accepted bool
	}{
		"the local Application":         {pull, orderFor("argoproj.io", "Application", "gitops", "shop-east"), true},
		"another Application":           {pull, orderFor("argoproj.io", "Application", "gitops", "bank"), false},
		"that name elsewhere":           {pull, orderFor("argoproj.io", "Application", "shop", "shop-east"), false},
		"an object that it deploys":     {pull, orderFor("apps", "Deployment", "shop", "shop"), false},
		"the local Subscription":        {subscribed, orderFor("apps.open-cluster-management.io", "Subscription", "shop", "shop"), true},
		"an operator's Subscription":    {subscribed, orderFor("operators.coreos.com", "Subscription", "shop", "shop"), false},
		"a discovered pod owner":        {discovered, orderFor("apps", "Deployment", "shop", "web"), true},
		"one in another namespace":      {discovered, orderFor("apps", "Deployment", "kube-system", "dns"), false},
		"one with no name":              {discovered, orderFor("apps", "Deployment", "shop", ""), false},
		"a cluster-scoped object":       {discovered, orderFor("", "Node", "", "worker"), false},
		"a Secret":                      {discovered, orderFor("", "Secret", "shop", "key"), false},
		"a Secret in other letters":     {discovered, orderFor("", "SECRET", "shop", "key"), false},
		"a RoleBinding":                 {discovered, orderFor("rbac.authorization.k8s.io", "RoleBinding", "shop", "admin"), false},
		"Ramen's group":                 {discovered, orderFor("ramendr.openshift.io", "VolumeReplicationGroup", "shop", "shop"), false},
		"every group":                   {discovered, orderFor("*", "Deployment", "shop", "web"), false},
		"every kind":                    {discovered, orderFor("apps", "*", "shop", "web"), false},
		"a subresource":                 {discovered, orderFor("", "Pods/exec", "shop", "web"), false},
		"anything of a pushed workload": {push, orderFor("apps", "Deployment", "shop", "web"), false},
		"nothing":                       {pull, &v1alpha1.Order{}, false},
	} {
		if err := Check(c.question, c.order); (err == nil) != c.accepted {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// lender is a hub with only the add-on and the grant on it.
type lender struct {
	*testing.T
	client.Client
}

func newLender(t *testing.T) *lender {
	addOn := &ocm.AddOn{ObjectMeta: metav1.ObjectMeta{Namespace: "east", Name: v1alpha1.AddOnName}}
	return &lender{T: t, Client: fake.NewClientBuilder().WithScheme(hub.Scheme()).WithObjects(addOn).Build()}
}

func (l *lender) must(err error) {
	if l.Helper(); err != nil {
		l.Fatal(err)
	}
}

func (l *lender) work() *ocm.Work {
	work, err := hub.Fetch[ocm.Work](l.Context(), l, "east", v1alpha1.GrantName)
	l.must(err)
	return work
}

func (l *lender) addOn() *ocm.AddOn {
	addOn, err := hub.Fetch[ocm.AddOn](l.Context(), l, "east", v1alpha1.AddOnName)
	l.must(err)
	return addOn
}

// step takes one step, and checks the Roles that the grant then has.
func (l *lender) step(roles string, inventories ...*v1alpha1.WorkloadInventory) {
	l.Helper()
	_, err := Grant{Cluster: "east", AddOn: l.addOn(), Work: l.work(), Inventories: inventories}.Reconcile(l.Context(), l)
	l.must(err)
	got := "no grant"
	if work := l.work(); work != nil {
		got = ""
		for _, role := range rolesIn(work) {
			got += role.Namespace + ":"
			for _, rule := range role.Rules {
				got += fmt.Sprint(rule.Verbs, rule.APIGroups, rule.ResourceNames)
			}
		}
	}
	if got != roles {
		l.Fatalf("the grant has %q, not %q", got, roles)
	}
}

// apply is OCM's work agent. refused holds, for each namespace whose Role admission refuses, whether one exists there.
func (l *lender) apply(refused map[string]metav1.ConditionStatus) {
	work, applied := l.work(), metav1.ConditionTrue
	work.Status.ResourceStatus.Manifests = nil
	for namespace, exists := range refused {
		applied = metav1.ConditionFalse
		work.Status.ResourceStatus.Manifests = append(work.Status.ResourceStatus.Manifests, workv1.ManifestCondition{
			ResourceMeta: workv1.ManifestResourceMeta{Kind: "Role", Namespace: namespace},
			Conditions:   []metav1.Condition{{Type: workv1.ManifestApplied, Status: applied}, {Type: workv1.ManifestAvailable, Status: exists}},
		})
	}
	meta.SetStatusCondition(&work.Status.Conditions, metav1.Condition{Type: workv1.WorkApplied, Status: applied, ObservedGeneration: work.Generation})
	l.must(l.Update(l.Context(), work))
}

func inventory(q v1alpha1.Question, order *v1alpha1.Order) *v1alpha1.WorkloadInventory {
	return &v1alpha1.WorkloadInventory{Spec: v1alpha1.WorkloadInventorySpec{Question: q, Order: order}}
}

func pullOrder() *v1alpha1.WorkloadInventory {
	return inventory(pull, orderFor("argoproj.io", "Application", "gitops", "shop-east"))
}

const lent, lentToHalt = "gitops:[delete get patch] [argoproj.io] [shop-east]", "gitops:[get patch] [argoproj.io] [shop-east]"

func TestARightIsLentWithTheOrderAndEmptiedBeforeItIsDropped(t *testing.T) {
	for name, end := range map[string]func(*v1alpha1.WorkloadInventory){
		"the order is taken away": func(i *v1alpha1.WorkloadInventory) { i.Spec.Order = nil },
		"the agent is done": func(i *v1alpha1.WorkloadInventory) {
			i.Status.Order = &v1alpha1.OrderStatus{ID: "1", State: v1alpha1.OrderDone}
		},
	} {
		t.Run(name, func(t *testing.T) {
			l, ordered := newLender(t), pullOrder()
			l.step("no grant", inventory(pull, nil))
			l.step(lent, ordered)
			ordered.Spec.Order.Stop = true
			l.step(lentToHalt, ordered)
			end(ordered)
			l.step("gitops:", ordered)
			l.step("gitops:", ordered)
			l.apply(nil)
			l.step("no grant", ordered)
		})
	}
}

func TestADisabledAddOnStaysWithTheRightToHaltUntilItsCascadeIsHalted(t *testing.T) {
	l, ordered, other := newLender(t), pullOrder(), inventory(discovered, orderFor("apps", "Deployment", "shop", "web"))
	l.step(lent+"shop:[delete] [apps] [web]", ordered, other)
	l.must(l.Delete(t.Context(), l.addOn()))
	l.step(lentToHalt+"shop:", ordered, other)
	ordered.Status.Order = &v1alpha1.OrderStatus{ID: "1", State: v1alpha1.OrderStopped}
	if l.step("gitops:shop:", ordered, other); l.addOn() != nil {
		t.Errorf("the add-on keeps %v", l.addOn().Finalizers)
	}
}

func TestANamespaceThatRefusesARoleDelaysNoOther(t *testing.T) {
	for exists, left := range map[metav1.ConditionStatus]string{metav1.ConditionFalse: "no grant", metav1.ConditionTrue: "shop:"} {
		l := newLender(t)
		l.step(lent+"shop:[delete] [apps] [web]", pullOrder(), inventory(discovered, orderFor("apps", "Deployment", "shop", "web")))
		l.step("gitops:shop:")
		l.apply(map[string]metav1.ConditionStatus{"shop": exists})
		l.step(left)
	}
}

func TestAllThatIsLentStaysOutOfBackups(t *testing.T) {
	l := newLender(t)
	l.step(lent, pullOrder())
	for _, manifest := range l.work().Spec.Workload.Manifests {
		var o metav1.PartialObjectMetadata
		if l.must(json.Unmarshal(manifest.Raw, &o)); o.Labels["velero.io/exclude-from-backup"] != "true" {
			t.Errorf("the %s has the labels %v", o.Kind, o.Labels)
		}
	}
}

func TestAKindWithAnIrregularPluralGetsItsRight(t *testing.T) {
	l, mouse := newLender(t), schema.GroupKind{Group: "example.com", Kind: "Mouse"}
	addOn := l.addOn()
	addOn.Status.Conditions, _ = report.Merge(nil, report.Cluster{Resources: map[schema.GroupKind]string{mouse: "mice"}}, time.Time{})
	grant := Grant{AddOn: addOn, Inventories: []*v1alpha1.WorkloadInventory{inventory(discovered, orderFor(mouse.Group, mouse.Kind, "shop", "jerry"))}}
	if rules := grant.rules()["shop"]; len(rules) != 1 || !slices.Equal(rules[0].Resources, []string{"mice"}) {
		t.Errorf("the rules are %v", rules)
	}
}

func TestAnOrderThatWasEditedByHandLendsNothing(t *testing.T) {
	newLender(t).step("no grant", inventory(pull, orderFor("", "Secret", "gitops", "shop-east")))
}
