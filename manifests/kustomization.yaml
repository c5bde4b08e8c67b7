# The hub's install. `failover-cleanup install` prints these same objects.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- crds/cleanup.open-cluster-management.io_failovercleanups.yaml
- crds/cleanup.open-cluster-management.io_workloadinventories.yaml
- hub/manager-rbac.yaml
- hub/argocd-rbac.yaml
- hub/agent-rbac.yaml
- hub/manager.yaml
- hub/addon.yaml
configurations:
- hub/images.yaml
labels:
- pairs:
    app.kubernetes.io/part-of: failover-cleanup
    # Install on every hub instead: a restore would bring only some of these objects.
    velero.io/exclude-from-backup: "true"
