# Optional: an approval must name whoever writes it. `failover-cleanup install --verify-approver` adds these objects.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- policy.yaml
labels:
- pairs:
    app.kubernetes.io/part-of: failover-cleanup
    velero.io/exclude-from-backup: "true"
