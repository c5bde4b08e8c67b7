# The hub's install, in manual mode: every clean-up waits for approval.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../hub
patches:
- target: {kind: Deployment, name: failover-cleanup-manager}
  patch: |-
    - {op: test, path: /spec/template/spec/containers/0/args/1, value: --mode=automatic}
    - {op: replace, path: /spec/template/spec/containers/0/args/1, value: --mode=manual}
