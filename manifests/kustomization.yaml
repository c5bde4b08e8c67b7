# The hub's install, in automatic mode. `failover-cleanup install` prints these same objects.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- hub
