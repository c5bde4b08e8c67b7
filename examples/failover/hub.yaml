# A restored hub, after two workloads failed over from east to west.
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPolicy
metadata: {name: east-west}
spec: {drClusters: [east, west], schedulingInterval: 5m}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: orders, namespace: openshift-gitops}
spec:
  generators:
  - clusterDecisionResource:
      configMapRef: acm-placement
      labelSelector: {matchLabels: {cluster.open-cluster-management.io/placement: orders}}
  template:
    metadata: {name: 'orders-{{name}}'}
    spec: {project: default, destination: {name: '{{name}}', namespace: orders}}
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
  name: orders
  namespace: openshift-gitops
  annotations: {cluster.open-cluster-management.io/experimental-scheduling-disable: "true"}
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: PlacementDecision
metadata: {name: orders-decision-1, namespace: openshift-gitops, labels: {cluster.open-cluster-management.io/placement: orders}}
status: {decisions: [{clusterName: west, reason: west}]}
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata: {name: orders, namespace: openshift-gitops, generation: 2}
spec: {action: Failover, failoverCluster: west, drPolicyRef: {name: east-west}, placementRef: {kind: Placement, name: orders}}
status:
  phase: FailedOver
  progression: Cleaning Up
  conditions: [{type: Available, status: "True", observedGeneration: 2}]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: orders-west
  namespace: openshift-gitops
  ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, name: orders, controller: true}]
spec: {project: default, destination: {name: west, namespace: orders}}
status:
  health: {status: Healthy}
  resources:
  - {group: apps, kind: Deployment, namespace: orders, name: orders, status: Synced}
  - {kind: PersistentVolumeClaim, namespace: orders, name: data, status: Synced}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: wiki, namespace: openshift-gitops}
spec:
  generators:
  - clusterDecisionResource:
      configMapRef: acm-placement
      labelSelector: {matchLabels: {cluster.open-cluster-management.io/placement: wiki}}
  template:
    metadata: {name: 'wiki-{{name}}'}
    spec: {project: default, destination: {name: '{{name}}', namespace: wiki}}
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
  name: wiki
  namespace: openshift-gitops
  annotations: {cluster.open-cluster-management.io/experimental-scheduling-disable: "true"}
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: PlacementDecision
metadata: {name: wiki-decision-1, namespace: openshift-gitops, labels: {cluster.open-cluster-management.io/placement: wiki}}
status: {decisions: [{clusterName: west, reason: west}]}
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata: {name: wiki, namespace: openshift-gitops, generation: 2}
spec: {action: Failover, failoverCluster: west, drPolicyRef: {name: east-west}, placementRef: {kind: Placement, name: wiki}}
status:
  phase: FailedOver
  progression: Cleaning Up
  conditions: [{type: Available, status: "True", observedGeneration: 2}]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: wiki-west
  namespace: openshift-gitops
  ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, name: wiki, controller: true}]
spec: {project: default, destination: {name: west, namespace: wiki}}
status:
  health: {status: Healthy}
  resources:
  - {group: apps, kind: Deployment, namespace: wiki, name: wiki, status: Synced}
  - {kind: PersistentVolumeClaim, namespace: wiki, name: data, status: Synced}
  - {kind: PersistentVolumeClaim, namespace: wiki, name: uploads, status: Synced}
