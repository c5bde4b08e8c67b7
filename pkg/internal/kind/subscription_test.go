package kind_test

import "testing"

func TestSubscriptions(t *testing.T) {
	const (
		pvc     = "  labels: {app: forum}\n  annotations: {apps.open-cluster-management.io/hosting-subscription: forum/forum-sub"
		release = `{apiVersion: apps.open-cluster-management.io/v1, kind: HelmRelease, metadata: {namespace: forum, name: chart,
  ownerReferences: [{apiVersion: apps.open-cluster-management.io/v1, kind: Subscription, name: forum-sub}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: forum, name: installed,
  ownerReferences: [{apiVersion: apps.open-cluster-management.io/v1, kind: HelmRelease, name: chart}]}}`
	)
	checkVariants(t, "subscription", map[string]variant{
		"delete what they list":       {nil, "[] [forum forum-data] []"},
		"leave what is to be kept":    {edits{"east": {pvc, pvc + ", apps.open-cluster-management.io/do-not-delete: 'true'"}}, "[] [forum] [forum-data]"},
		"leave another's":             {edits{"east": {pvc, pvc + "-2"}}, "[] [forum] [forum-data]"},
		"take what Helm installed":    {edits{"east": adding(release), "west": adding(release)}, "[] [forum chart forum-data installed] []"},
		"delete nothing with no list": {edits{"east": {"kind: SubscriptionStatus", "kind: Other"}}, "[PullModel] [forum forum-data] []"},
		"ask while the home fails":    {edits{"west": {"phase: Subscribed", "phase: Failed"}}, "[LiveCopyUnhealthy] [forum forum-data] []"},
		"obey skip": {
			edits{"hub": {"name: forum-sub, uid", "name: forum-sub, annotations: {cleanup.open-cluster-management.io/skip: 'true'}, uid"}},
			"[OptedOut] [forum forum-data] []",
		},
	})
}
