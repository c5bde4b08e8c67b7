apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
  name: failover-cleanup-agent-sees
  annotations:
    policy.open-cluster-management.io/standards: NIST SP 800-53
    policy.open-cluster-management.io/categories: CP Contingency Planning
    policy.open-cluster-management.io/controls: CP-2 Contingency Plan
    policy.open-cluster-management.io/description: >-
      The failover-cleanup agent runs and can read its roster and its cluster. Without it, the absence of
      orphans proves nothing. Read the add-on's Degraded condition on the hub.
spec:
  disabled: false
  remediationAction: inform
  policy-templates:
  - objectDefinition:
      apiVersion: policy.open-cluster-management.io/v1
      kind: ConfigurationPolicy
      metadata:
        name: failover-cleanup-agent-sees
      spec:
        remediationAction: inform
        severity: medium
        # The agent is ready only while it can see. Its binding tells which namespace it was installed in.
        object-templates-raw: |
          {{- $namespace := "open-cluster-management-agent-addon" }}
          {{- range (lookup "rbac.authorization.k8s.io/v1" "ClusterRoleBinding" "" "failover-cleanup:agent").subjects }}
          {{- $namespace = .namespace }}
          {{- end }}
          - complianceType: musthave
            objectDefinition:
              apiVersion: apps/v1
              kind: Deployment
              metadata:
                name: failover-cleanup-agent
                namespace: "{{ $namespace }}"
              status:
                readyReplicas: 1
