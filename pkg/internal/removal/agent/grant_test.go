package agent

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	_ "github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans" // It links every kind.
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

// lender is a hub with only the grant on it.
type lender struct {
	*testing.T
	client.Client
	addOn *ocm.AddOn
}

func newLender(t *testing.T) *lender {
	scheme := runtime.NewScheme()
	if err := workv1.Install(scheme); err != nil {
		t.Fatal(err)
	}
	return &lender{T: t, Client: fake.NewClientBuilder().WithScheme(scheme).Build(), addOn: &ocm.AddOn{}}
}

func (l *lender) work() *ocm.Work {
	work := &ocm.Work{}
	if l.Get(l.Context(), client.ObjectKey{Namespace: "east", Name: v1alpha1.GrantName}, work) != nil {
		return nil
	}
	return work
}

// step takes one step, and checks the Roles that the grant then has.
func (l *lender) step(roles string, inventories ...*v1alpha1.WorkloadInventory) {
	l.Helper()
	if _, err := Grant(l.Context(), l, "east", l.addOn, l.work(), inventories); err != nil {
		l.Fatal(err)
	}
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

func (l *lender) apply() {
	work := l.work()
	meta.SetStatusCondition(&work.Status.Conditions, metav1.Condition{Type: workv1.WorkApplied, Status: metav1.ConditionTrue, ObservedGeneration: work.Generation})
	if err := l.Update(l.Context(), work); err != nil {
		l.Fatal(err)
	}
}

func inventory(q v1alpha1.Question, order *v1alpha1.Order) *v1alpha1.WorkloadInventory {
	return &v1alpha1.WorkloadInventory{Spec: v1alpha1.WorkloadInventorySpec{Question: q, Order: order}}
}

func TestARightIsLentWithTheOrderAndEmptiedBeforeItIsDropped(t *testing.T) {
	const lent = "gitops:[delete patch] [argoproj.io] [shop-east]"
	for name, end := range map[string]func(*lender, *v1alpha1.WorkloadInventory){
		"the order is taken away": func(_ *lender, i *v1alpha1.WorkloadInventory) { i.Spec.Order = nil },
		"the agent is done": func(_ *lender, i *v1alpha1.WorkloadInventory) {
			i.Status.Order = &v1alpha1.OrderStatus{ID: "1", State: v1alpha1.OrderDone}
		},
		"the add-on is disabled": func(l *lender, _ *v1alpha1.WorkloadInventory) { l.addOn = nil },
	} {
		t.Run(name, func(t *testing.T) {
			l, ordered := newLender(t), inventory(pull, orderFor("argoproj.io", "Application", "gitops", "shop-east"))
			l.step("no grant", inventory(pull, nil))
			l.step(lent, ordered)
			// The agent needs its right to stop the cascade.
			ordered.Spec.Order.Stop = true
			l.step(lent, ordered)
			end(l, ordered)
			l.step("gitops:", ordered)
			l.step("gitops:", ordered)
			l.apply()
			l.step("no grant", ordered)
		})
	}
}

func TestAnOrderThatWasEditedByHandLendsNothing(t *testing.T) {
	newLender(t).step("no grant", inventory(pull, orderFor("", "Secret", "gitops", "shop-east")))
}
