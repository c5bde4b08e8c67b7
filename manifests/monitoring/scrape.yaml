apiVersion: v1
kind: Service
metadata:
  name: failover-cleanup-metrics
  labels:
    app.kubernetes.io/name: failover-cleanup-manager
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: failover-cleanup-manager
  ports:
  - name: metrics
    port: 8080
    targetPort: metrics
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: failover-cleanup
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: failover-cleanup-manager
  endpoints:
  - port: metrics
    interval: 30s
    # A workload's series carry its own namespace, and not the manager's.
    honorLabels: true
