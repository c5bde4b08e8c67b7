apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
  name: failover-cleanup-no-orphans
  annotations:
    policy.open-cluster-management.io/standards: NIST SP 800-53
    policy.open-cluster-management.io/categories: CP Contingency Planning
    policy.open-cluster-management.io/controls: CP-10 System Recovery and Reconstitution
    policy.open-cluster-management.io/description: >-
      No copy of a workload is left from a failover. One that is keeps replication from restarting.
      Run `failover-cleanup status` on the hub.
spec:
  disabled: false
  # Never enforce: that would delete the agent's report, and not the workload.
  remediationAction: inform
  policy-templates:
  - objectDefinition:
      apiVersion: policy.open-cluster-management.io/v1
      kind: ConfigurationPolicy
      metadata:
        name: failover-cleanup-no-orphans
      spec:
        remediationAction: inform
        severity: high
        # The default is a watch, which is never set up if the policy comes back before the agent's CRD does. Both must
        # be intervals: an evaluation that was due by the clock sets up no watch for the other state.
        evaluationInterval:
          compliant: 10s
          noncompliant: 10s
        object-templates:
        - complianceType: mustnothave
          objectDefinition:
            apiVersion: cleanup.open-cluster-management.io/v1alpha1
            kind: OrphanedWorkload
