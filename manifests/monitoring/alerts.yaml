apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: failover-cleanup
spec:
  groups:
  - name: failover-cleanup
    rules:
    - alert: FailoverCleanupNeedsApproval
      expr: max by (namespace, workload, cleanup, cluster, reason) (failover_cleanup_open_cleanup{phase="NeedsApproval"}) > 0
      labels:
        severity: warning
      annotations:
        summary: The move of {{ $labels.namespace }}/{{ $labels.workload }} waits for an approval.
        description: >-
          Its old copy on {{ $labels.cluster }} is not deleted until someone approves {{ $labels.reason }}.
          Run `failover-cleanup explain {{ $labels.cleanup }} -n {{ $labels.namespace }}`.
    - alert: FailoverCleanupWorkloadRunsNowhere
      expr: max by (namespace, workload, move, cluster) (failover_cleanup_open_move_runs_nowhere) > 0
      for: 5m
      labels:
        severity: critical
      annotations:
        summary: '{{ $labels.namespace }}/{{ $labels.workload }} has run on neither cluster for five minutes.'
        description: >-
          Its old copy has stopped or is out of reach, and no pod is ready on {{ $labels.cluster }}.
          Run `failover-cleanup moves {{ $labels.move }} -n {{ $labels.namespace }}` to see what it waits for.
    - alert: FailoverCleanupStuck
      expr: max(failover_cleanup_oldest_open_seconds) > 900
      labels:
        severity: warning
      annotations:
        summary: An old copy of a workload has not been cleaned up for 15 minutes.
        description: That workload cannot fail over again. Run `failover-cleanup status` to see why, and what to do.
    - alert: FailoverCleanupCannotFailOver
      # Summed, so that a workload that goes from one cause to the next does not start the clock again.
      expr: sum by (cluster) (failover_cleanup_workloads_unable_to_fail_over) > 0
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: Protected workloads have been unable to fail over for 15 minutes.
        description: '{{ $value }} cannot go to cluster {{ $labels.cluster }}. Run `failover-cleanup status` to see why, and what to do.'
    - alert: FailoverCleanupDecisionLingers
      expr: max(failover_cleanup_oldest_decision_seconds) > 60
      labels:
        severity: critical
      annotations:
        summary: A PlacementDecision of failover-cleanup is older than a minute.
        description: >-
          Ramen can do nothing for that workload meanwhile. Read the manager's log. Do not delete the decision by hand:
          that makes Argo CD delete the old copy, whatever the verdict.
    - alert: FailoverCleanupNotRestored
      expr: max by (namespace, workload, cleanup, cluster) (failover_cleanup_open_cleanup{reason="NotRestored"}) > 0
      labels:
        severity: critical
      annotations:
        summary: Relocated workload {{ $labels.namespace }}/{{ $labels.workload }} lacks objects that were deleted on its old cluster.
        description: >-
          Ramen did not restore all that ran on {{ $labels.cluster }}.
          Run `failover-cleanup explain {{ $labels.cleanup }} -n {{ $labels.namespace }}` to see what is missing, and how to bring it back.
    - alert: FailoverCleanupRelocationCalledOff
      expr: sum by (cluster) (failover_cleanup_workloads{phase="Withdrawn", reason="RelocationCalledOff"}) > 0
      labels:
        severity: critical
      annotations:
        summary: A relocation was called off after its deletion had begun.
        description: Ramen may drop the replicas of PVCs on {{ $labels.cluster }}. Run `failover-cleanup status` to see which, and what to do.
    - alert: FailoverCleanupAgentBlind
      expr: max(failover_cleanup_blind_agents) > 0
      for: 10m
      labels:
        severity: warning
      annotations:
        summary: An agent of failover-cleanup is silent, or cannot read its cluster.
        description: Orphans there would go unseen. Run `failover-cleanup status` to see which cluster, and why.
    - alert: FailoverCleanupManagerDown
      expr: absent(failover_cleanup_oldest_open_seconds)
      for: 5m
      labels:
        severity: warning
      annotations:
        summary: No manager of failover-cleanup leads.
        description: Nothing is cleaned up, and the other alerts cannot fire. Check the Deployment in namespace failover-cleanup.
