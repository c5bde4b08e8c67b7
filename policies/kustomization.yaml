apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: failover-cleanup
resources:
- no-orphans.yaml
- agent-sees.yaml
- placement.yaml
labels:
- pairs:
    app.kubernetes.io/part-of: failover-cleanup
    # Like the add-on itself, these are applied on every hub.
    velero.io/exclude-from-backup: "true"
