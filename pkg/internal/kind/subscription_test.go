package kind_test

import (
	"strings"
	"testing"
)

func TestSubscriptions(t *testing.T) {
	const (
		pvc     = "  labels: {app: forum}\n  annotations: {apps.open-cluster-management.io/hosting-subscription: forum/forum-sub"
		release = `{apiVersion: apps.open-cluster-management.io/v1, kind: HelmRelease, metadata: {namespace: forum, name: chart,
  ownerReferences: [{apiVersion: apps.open-cluster-management.io/v1, kind: Subscription, name: forum-sub}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: forum, name: installed,
  ownerReferences: [{apiVersion: apps.open-cluster-management.io/v1, kind: HelmRelease, name: chart}]}}`
	)
	deployed := strings.Replace(release, "forum-sub}]}}", `forum-sub}]}, status: {deployedRelease: {manifest: "{apiVersion: v1, kind: Secret, metadata: {name: key}}\n---\n`+
		`{apiVersion: v1, kind: Secret, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}}"}}}`, 1)
	checkVariants(t, "subscription", map[string]variant{
		"delete what they list":               {nil, "[] [forum forum-data] []"},
		"leave what is to be kept":            {edits{"east": {pvc, pvc + ", apps.open-cluster-management.io/do-not-delete: 'true'"}}, "[] [forum] [forum-data]"},
		"stop at another's protected PVC":     {edits{"east": {pvc, pvc + "-2"}}, "[SharedResource] [forum forum-data] []"},
		"wait for a release with no manifest": {edits{"east": adding(release), "west": adding(release)}, "[PreviewFailed] [forum chart forum-data installed] []"},
		"take what Helm installed":            {edits{"east": adding(deployed), "west": adding(deployed)}, "[] [forum chart forum-data key installed] [kept]"},
		"delete nothing with no list":         {edits{"east": {"kind: SubscriptionStatus", "kind: Other"}}, "[PullModel] [forum forum-data] []"},
		"ask while the home fails":            {edits{"west": {"phase: Subscribed", "phase: Failed"}}, "[LiveCopyUnhealthy] [forum forum-data] []"},
		"obey skip": {
			edits{"hub": {"name: forum-sub, uid", "name: forum-sub, annotations: {cleanup.open-cluster-management.io/skip: 'true'}, uid"}},
			"[OptedOut] [forum forum-data] []",
		},
	})
}
