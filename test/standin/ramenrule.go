package standin

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// ruleStatus is where Ramen decides for a PlacementRule.
type ruleStatus struct {
	Status struct {
		Decisions []ruleDecision `json:"decisions"`
	} `json:"status"`
}

type ruleDecision struct {
	ClusterName      string `json:"clusterName"`
	ClusterNamespace string `json:"clusterNamespace"`
}

// rule gives nil if the DRPC has a Placement.
func (p *ramenPass) rule() *unstructured.Unstructured {
	if p.drpc.Spec.PlacementRef.Kind != "PlacementRule" {
		return nil
	}
	return kube.Untyped(schema.FromAPIVersionAndKind("apps.open-cluster-management.io/v1", "PlacementRule"), p.drpc.Namespace, p.drpc.Spec.PlacementRef.Name)
}

// readRule takes a PlacementRule's status as the one decision.
func (p *ramenPass) readRule(ctx context.Context) error {
	rule, read := p.rule(), ruleStatus{}
	if rule == nil {
		return nil
	}
	if err := p.hub.Get(ctx, client.ObjectKeyFromObject(rule), rule); err != nil {
		return client.IgnoreNotFound(err)
	}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(rule.Object, &read)
	p.decisions = make([]clusterv1beta1.PlacementDecision, 1)
	for _, entry := range read.Status.Decisions {
		p.decisions[0].Status.Decisions = append(p.decisions[0].Status.Decisions, clusterv1beta1.ClusterDecision{ClusterName: entry.ClusterName})
	}
	return err
}

// decideRule names the home, or none. A PlacementRule retains no cluster: the old one stays until the new one takes its place.
func (p *ramenPass) decideRule(ctx context.Context, home, retained string) error {
	if home == "" && retained != "" || home != "" && p.decided(home) {
		return nil
	}
	var status ruleStatus
	if home != "" {
		status.Status.Decisions = []ruleDecision{{ClusterName: home, ClusterNamespace: home}}
	}
	patch, err := json.Marshal(status)
	if err != nil {
		return err
	}
	return p.hub.Status().Patch(ctx, p.rule(), client.RawPatch(types.MergePatchType, patch))
}
