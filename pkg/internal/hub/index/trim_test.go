package index

import (
	"maps"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

func TestATrimmedApplicationStillKnowsItsHooks(t *testing.T) {
	hook, app := kube.Ref{Group: "batch", Kind: "Job", Namespace: "shop", Name: "migrate"}, &argocd.Application{}
	app.Status.OperationState = &argocd.OperationState{SyncResult: argocd.SyncResult{Resources: []argocd.ResourceResult{
		{Ref: kube.Ref{Kind: "Service", Namespace: "shop", Name: "shop"}}, {Ref: hook, HookType: "PreSync"},
	}}}
	if Trim(app); !slices.Equal(app.Deploys(), []kube.Ref{hook}) || len(app.Status.OperationState.SyncResult.Resources) != 1 {
		t.Errorf("it deploys %v, and keeps %v", app.Deploys(), app.Status.OperationState.SyncResult.Resources)
	}
}

func TestPolicyCopiesShareOnlyLabelsThatAreTheSame(t *testing.T) {
	for _, labels := range []map[string]string{
		{ocm.RootPolicyLabel: "ztp.base", "a": "b", "c": "d"},
		{ocm.RootPolicyLabel: "ztp.base", "a": "b c:d"},
		{ocm.RootPolicyLabel: "ztp.other", "a": "b", "c": "d"},
	} {
		policy := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Labels: maps.Clone(labels)}}
		if Trim(policy); !maps.Equal(policy.Labels, labels) {
			t.Errorf("%v became %v", labels, policy.Labels)
		}
	}
}
