apiVersion: cleanup.open-cluster-management.io/v1alpha1
kind: OrphanedWorkload
metadata: {name: shop-east}
status:
  application: shop-east
  namespace: shop
  workloadID: 4d72b3f530cfeef4
  reason: Orphaned
  message: m
  resources: [{group: apps, kind: Deployment, namespace: shop, name: shop}]
  retained: [{group: "", kind: Namespace, namespace: "", name: shop}]
  omitted: 1
