apiVersion: cluster.open-cluster-management.io/v1beta2
kind: ManagedClusterSetBinding
metadata:
  name: global
spec:
  clusterSet: global
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
  name: failover-cleanup
spec:
  clusterSets: [global]
  predicates:
  - requiredClusterSelector:
      labelSelector:
        matchExpressions:
        # OCM sets this on each cluster that has the add-on, healthy or not.
        - key: feature.open-cluster-management.io/addon-failover-cleanup
          operator: Exists
  # Without these, an outage would take the Policies off the very cluster that will have orphans.
  tolerations:
  - key: cluster.open-cluster-management.io/unreachable
    operator: Exists
  - key: cluster.open-cluster-management.io/unavailable
    operator: Exists
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata:
  name: failover-cleanup
placementRef:
  apiGroup: cluster.open-cluster-management.io
  kind: Placement
  name: failover-cleanup
subjects:
- apiGroup: policy.open-cluster-management.io
  kind: Policy
  name: failover-cleanup-no-orphans
- apiGroup: policy.open-cluster-management.io
  kind: Policy
  name: failover-cleanup-agent-sees
