package e2e

import (
	"errors"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

func inventoryOf(cleanup *v1alpha1.FailoverCleanup, cluster string) *v1alpha1.WorkloadInventory {
	return kube.Named(&v1alpha1.WorkloadInventory{}, cluster, cleanup.Name+"."+cleanup.Namespace)
}

func TestAnAgentAnswersOnlyItsOwnInventoriesAndLearnsNoSecrets(t *testing.T) {
	f := beside(t)
	w := f.Orphan(spec{Name: unique("asked"), InGit: database + `
---
{apiVersion: v1, kind: Secret, metadata: {name: key, namespace: NS}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader, namespace: NS}}`})
	cleanup := w.Await(waiting, "VolumeGroupNotSecondary")
	east, ctx, own, homes := asAgent(f, f.East), t.Context(), inventoryOf(cleanup, "east"), inventoryOf(cleanup, "west")
	f.Must(errors.Join(east.Status().Patch(ctx, own, mergePatch("{}")), want(f.Exists(f.Hub, homes), "the home was not asked")))
	for what, err := range map[string]error{
		"read west's":        east.List(ctx, &v1alpha1.WorkloadInventoryList{}, client.InNamespace("west")),
		"answer west's":      east.Status().Patch(ctx, homes, mergePatch("{}")),
		"change a question":  east.Patch(ctx, own, mergePatch("{}")),
		"ask itself its own": east.Create(ctx, kube.Named(&v1alpha1.WorkloadInventory{}, "east", "mine")),
	} {
		if !apierrors.IsForbidden(err) {
			t.Errorf("east's agent could %s: %v", what, err)
		}
	}
	oversized := `{"status":{"objects":[` + strings.Repeat(`{"kind":"ConfigMap","name":"a"},`, v1alpha1.MaxInventoryObjects) + `{"kind":"ConfigMap","name":"b"}]}}`
	f.Must(want(apierrors.IsInvalid(east.Status().Patch(ctx, own, mergePatch(oversized))), "an oversized answer was taken"))

	f.Eventually("the kind is learnt", func() error {
		return want(f.Exists(f.Hub, own) && slices.Contains(own.Status.Kinds, "Database.example.com"), "the agent looks in %v", own.Status.Kinds)
	})
	f.Must(want(slices.Equal(own.Spec.Kinds, []string{"Database.example.com"}), "it was asked for %v", own.Spec.Kinds))
	rules := rulesOf(f, f.East, agentNamespace, "failover-cleanup-agent", w.Namespace)
	f.Must(want(!slices.ContainsFunc(rules, func(rule authorizationv1.ResourceRule) bool {
		return slices.Contains(rule.Resources, "secrets") || slices.Contains(rule.Resources, "roles")
	}), "the agent has %v", rules))
}
