# For people. Bind either in one namespace for a tenant, or in the whole cluster. Neither aggregates to another role.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: failover-cleanup:viewer
rules:
- apiGroups: [cleanup.open-cluster-management.io]
  resources: [failovercleanups, workloadmoves]
  verbs: [get, list, watch]
- apiGroups: [ramendr.openshift.io]
  resources: [drplacementcontrols]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: failover-cleanup:approver
rules:
- apiGroups: [cleanup.open-cluster-management.io]
  resources: [failovercleanups, workloadmoves]
  verbs: [get, list, watch]
- apiGroups: [ramendr.openshift.io]
  resources: [drplacementcontrols]
  verbs: [get, list, watch]
- apiGroups: [cleanup.open-cluster-management.io]
  resources: [failovercleanups]
  verbs: [patch, update]
