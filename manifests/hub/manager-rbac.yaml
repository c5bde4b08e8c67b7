apiVersion: v1
kind: Namespace
metadata:
  name: failover-cleanup
  labels:
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: failover-cleanup-manager
  namespace: failover-cleanup
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: failover-cleanup:manager
rules:
# What verdicts rest on.
- apiGroups: [argoproj.io]
  resources: [applications, applicationsets, appprojects]
  verbs: [get, list, watch]
- apiGroups: [cluster.open-cluster-management.io]
  resources: [managedclusters, placements, placementdecisions, backupschedules]
  verbs: [get, list, watch]
- apiGroups: [ramendr.openshift.io]
  resources: [drplacementcontrols, drpolicies]
  verbs: [get, list, watch]
- apiGroups: [apps.open-cluster-management.io]
  resources: [subscriptions, placementrules]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [argocd-cm]
  verbs: [get, list, watch]
# Our own objects. Kubernetes cannot limit `create` by name.
- apiGroups: [cleanup.open-cluster-management.io]
  resources: [failovercleanups, workloadinventories, workloadmoves, keeprequests]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [cleanup.open-cluster-management.io]
  resources: [failovercleanups/status, workloadmoves/status]
  verbs: [update]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [create]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [failover-cleanup-roster]
  verbs: [get, list, watch, update, delete]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
# The policy guard. OpenShift lets only those who may delete an object give it an owner; the manager deletes no Policy.
- apiGroups: [policy.open-cluster-management.io]
  resources: [policies]
  verbs: [list, watch, patch, delete]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
# Deploying the agent.
- apiGroups: [addon.open-cluster-management.io]
  resources: [addondeploymentconfigs]
  verbs: [list, watch]
- apiGroups: [addon.open-cluster-management.io]
  resources: [managedclusteraddons]
  verbs: [create]
- apiGroups: [addon.open-cluster-management.io]
  resources: [managedclusteraddons]
  resourceNames: [failover-cleanup]
  verbs: [get, list, watch, patch, delete]
- apiGroups: [addon.open-cluster-management.io]
  resources: [clustermanagementaddons]
  resourceNames: [failover-cleanup]
  verbs: [list, watch]
- apiGroups: [addon.open-cluster-management.io]
  resources: [managedclusteraddons/status, clustermanagementaddons/status]
  resourceNames: [failover-cleanup]
  verbs: [patch]
- apiGroups: [addon.open-cluster-management.io]
  resources: [managedclusteraddons/finalizers]
  resourceNames: [failover-cleanup]
  verbs: [update]
- apiGroups: [work.open-cluster-management.io]
  resources: [manifestworks]
  verbs: [get, list, watch, create]
- apiGroups: [work.open-cluster-management.io]
  resources: [manifestworks]
  resourceNames: [addon-failover-cleanup-deploy-0]
  verbs: [patch, delete]
# Lending an agent the right to delete.
- apiGroups: [work.open-cluster-management.io]
  resources: [manifestworks]
  resourceNames: [failover-cleanup-grant]
  verbs: [update, delete]
# Hastening moves. The names of Ramen's views and works follow from each DRPC's, so no rule can list them.
- apiGroups: [view.open-cluster-management.io]
  resources: [managedclusterviews]
  verbs: [get, patch]
- apiGroups: [work.open-cluster-management.io]
  resources: [manifestworks]
  verbs: [patch]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [managed-cluster-lease]
  verbs: [get]
# Registering the agent.
- apiGroups: [certificates.k8s.io]
  resources: [certificatesigningrequests]
  verbs: [list, watch]
- apiGroups: [certificates.k8s.io]
  resources: [certificatesigningrequests/approval]
  verbs: [update]
- apiGroups: [certificates.k8s.io]
  resources: [signers]
  resourceNames: [kubernetes.io/kube-apiserver-client]
  verbs: [approve]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [rolebindings]
  verbs: [create]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [rolebindings]
  resourceNames: [failover-cleanup:hub-agent]
  verbs: [list, watch, update, delete]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  resourceNames: [failover-cleanup:hub-agent]
  verbs: [bind]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: failover-cleanup:manager
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: failover-cleanup:manager
subjects:
- kind: ServiceAccount
  name: failover-cleanup-manager
  namespace: failover-cleanup
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: failover-cleanup:leader-election
  namespace: failover-cleanup
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: failover-cleanup:leader-election
  namespace: failover-cleanup
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: failover-cleanup:leader-election
subjects:
- kind: ServiceAccount
  name: failover-cleanup-manager
  namespace: failover-cleanup
