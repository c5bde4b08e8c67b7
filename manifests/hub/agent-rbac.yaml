# What an agent may do on the hub. The manager binds it in each cluster's namespace, to that cluster's own identity.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: failover-cleanup:hub-agent
rules:
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [failover-cleanup-roster]
  verbs: [get, list, watch]
- apiGroups: [addon.open-cluster-management.io]
  resources: [managedclusteraddons]
  resourceNames: [failover-cleanup]
  verbs: [get, list, watch]
- apiGroups: [addon.open-cluster-management.io]
  resources: [managedclusteraddons/status]
  resourceNames: [failover-cleanup]
  verbs: [patch]
- apiGroups: [cleanup.open-cluster-management.io]
  resources: [workloadinventories, keeprequests]
  verbs: [list, watch]
- apiGroups: [cleanup.open-cluster-management.io]
  resources: [workloadinventories/status, keeprequests/status]
  verbs: [patch]
