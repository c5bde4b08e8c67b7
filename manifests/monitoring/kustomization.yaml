# Optional: scraping and alerts, for a hub with the Prometheus operator. Apply it after the add-on.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: failover-cleanup
resources:
- scrape.yaml
- alerts.yaml
labels:
- pairs:
    app.kubernetes.io/part-of: failover-cleanup
    velero.io/exclude-from-backup: "true"
