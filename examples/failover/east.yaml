# East has rejoined, with both workloads still running. Ramen replicates all of orders' volumes, but not wiki's uploads.
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: VolumeReplicationGroup
metadata: {name: orders, namespace: orders, generation: 2}
spec: {replicationState: secondary, pvcSelector: {matchLabels: {replicate: "yes"}}}
status: {observedGeneration: 2}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
  namespace: orders
  annotations: {argocd.argoproj.io/tracking-id: 'orders-east:apps/Deployment:orders/orders'}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
  namespace: orders
  labels: {replicate: "yes"}
  annotations: {argocd.argoproj.io/tracking-id: 'orders-east:/PersistentVolumeClaim:orders/data'}
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: VolumeReplicationGroup
metadata: {name: wiki, namespace: wiki, generation: 2}
spec: {replicationState: secondary, pvcSelector: {matchLabels: {replicate: "yes"}}}
status: {observedGeneration: 2}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: wiki
  namespace: wiki
  annotations: {argocd.argoproj.io/tracking-id: 'wiki-east:apps/Deployment:wiki/wiki'}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
  namespace: wiki
  labels: {replicate: "yes"}
  annotations: {argocd.argoproj.io/tracking-id: 'wiki-east:/PersistentVolumeClaim:wiki/data'}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: uploads
  namespace: wiki
  annotations: {argocd.argoproj.io/tracking-id: 'wiki-east:/PersistentVolumeClaim:wiki/uploads'}
