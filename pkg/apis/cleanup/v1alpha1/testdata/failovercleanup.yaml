apiVersion: cleanup.open-cluster-management.io/v1alpha1
kind: FailoverCleanup
metadata: {name: shop-east-718a4f, namespace: openshift-gitops}
spec:
  cluster: east
  application: shop-east
  applicationSet: shop
  drPlacementControl: openshift-gitops/shop-drpc
  workloadID: 4d72b3f530cfeef4
  approval: {digest: 0123456789abcdef, by: admin, at: "2026-01-01T00:00:00Z"}
status:
  phase: Cleaned
  reasons: [{reason: ManualMode, verdict: NeedsApproval, message: m}]
  summary: ManualMode
  digest: 0123456789abcdef
  preview:
    resources: [{group: apps, kind: Deployment, namespace: shop, name: shop}]
    retained: [{group: "", kind: Namespace, namespace: "", name: shop}]
    confirm: [{group: apps, kind: Deployment, namespace: shop, name: shop}]
    error: e
    failures: 1
    facts: fedcba9876543210
    takenAt: "2026-01-01T00:00:01.000001Z"
  method: Application
  methodReason: r
  fallback: f
  probe: 1767225600000
  deletions: 1
  phaseSince: "2026-01-01T00:00:04.000001Z"
  deletionStartedAt: "2026-01-01T00:00:02.000001Z"
  finishedAt: "2026-01-01T00:00:04.000001Z"
