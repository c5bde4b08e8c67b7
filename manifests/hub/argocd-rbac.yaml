# The manager writes Applications and decisions only where this pair of objects stands. Repeat it for each
# namespace that holds ApplicationSets.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: failover-cleanup:argocd
  namespace: openshift-gitops
rules:
- apiGroups: [argoproj.io]
  resources: [applications]
  verbs: [create, patch, delete]
- apiGroups: [argoproj.io]
  resources: [applicationsets]
  verbs: [patch]
- apiGroups: [cluster.open-cluster-management.io]
  resources: [placementdecisions]
  verbs: [create, patch, delete]
- apiGroups: [cluster.open-cluster-management.io]
  resources: [placementdecisions/status]
  verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: failover-cleanup:argocd
  namespace: openshift-gitops
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: failover-cleanup:argocd
subjects:
- kind: ServiceAccount
  name: failover-cleanup-manager
  namespace: failover-cleanup
