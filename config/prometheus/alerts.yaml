---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: awx-operator-alerts
  labels:
    control-plane: controller-manager
spec:
  groups:
    - name: awx-operator
      rules:
        - alert: AWXOperatorDown
          expr: absent(up{job="awx-operator"} == 1)
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: No AWX operator answers scrapes.
            description: AWX keeps running, but nothing repairs or updates it. Check the operator's pod.
        - alert: AWXOperatorHasNoLeader
          # The second half is for a shard whose pods are gone while others remain.
          expr: >-
            max by (namespace, name) (leader_election_master_status{job="awx-operator"}) == 0
            or (max by (namespace, name) (max_over_time(leader_election_master_status{job="awx-operator"}[1d]))
            unless on (namespace, name) leader_election_master_status{job="awx-operator"}
            and on (namespace) leader_election_master_status{job="awx-operator"})
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: No replica in {{ $labels.namespace }} holds the Lease {{ $labels.name }}.
            description: Check who holds that Lease, and that the operator may update it.
        - alert: AWXOperatorCannotReachAPI
          expr: min by (namespace, pod) (ansible_operator_api_reachable{job="awx-operator"}) == 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.pod }} cannot reach the API server."
            description: The pod's log has the error. Check network policies and the control plane.
        - alert: AWXResourceStalled
          expr: >-
            max by (GVK, namespace, name, reason)
            (ansible_operator_resource_condition{job="awx-operator", type="Stalled"}) == 1
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.name }} is stalled: {{ $labels.reason }}."
            description: A person must act. `kubectl describe` on the resource gives the cause and the next step.
        - alert: AWXUpgradeRolledBack
          expr: >-
            max by (namespace, name)
            (ansible_operator_resource_condition{job="awx-operator", type="Stalled", reason="RolledBack"}) == 1
          labels:
            severity: warning
          annotations:
            summary: The upgrade of {{ $labels.namespace }}/{{ $labels.name }} failed, and was rolled back.
            description: The old version serves. `kubectl describe` on the AWX gives the cause.
        - alert: AWXHeldForLong
          expr: max by (namespace, name) (ansible_operator_resource_condition{job="awx-operator", type="Held"}) == 1
          for: 12h
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.name }} has been held for 12 hours."
            description: Its schedules do not run. If that is no longer wanted, run `awx-operator release`.
        - alert: AWXDatabaseVolumeFilling
          expr: >-
            max by (namespace, name)
            (ansible_operator_resource_condition{job="awx-operator", type="VolumeFilling"}) == 1
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: The database volume of {{ $labels.namespace }}/{{ $labels.name }} is at least 80% full.
            description: PostgreSQL stops when it fills. Raise postgres_storage_requirements.
        # Without `reason`, so that moving from one wait to the next does not restart the clock.
        - alert: AWXResourceNotReady
          expr: >-
            max by (GVK, namespace, name)
            (ansible_operator_resource_condition{job="awx-operator", type="Ready", reason!~"Idle|Paused|Draining"}) == 0
            unless
            max by (GVK, namespace, name)
            (ansible_operator_resource_condition{job="awx-operator", type="Stalled"}) == 1
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.name }} has not been ready for 30 minutes."
            description: "`kubectl describe` on the resource says what it waits for."
        # A counter with labels is born at 1, which increase() alone would miss.
        - alert: AWXOperatorTaskInterrupted
          expr: >-
            sum by (GVK, task) (
              increase(ansible_operator_task_timeouts_total{job="awx-operator"}[15m]) > 0
              or increase(ansible_operator_task_kills_total{job="awx-operator"}[15m]) > 0
              or ansible_operator_task_timeouts_total{job="awx-operator"} > 0
                unless ansible_operator_task_timeouts_total{job="awx-operator"} offset 15m
              or ansible_operator_task_kills_total{job="awx-operator"} > 0
                unless ansible_operator_task_kills_total{job="awx-operator"} offset 15m
            ) > 2
          labels:
            severity: warning
          annotations:
            summary: The task "{{ $labels.task }}" keeps timing out or being killed.
            description: Check the operator's memory limit, and security software on its node.
        - alert: AWXOperatorRunTimedOut
          expr: >-
            sum by (GVK) (
              increase(ansible_operator_run_timeouts_total{job="awx-operator"}[15m]) > 0
              or ansible_operator_run_timeouts_total{job="awx-operator"} > 0
                unless ansible_operator_run_timeouts_total{job="awx-operator"} offset 15m
            )
          labels:
            severity: warning
          annotations:
            summary: A run for {{ $labels.GVK }} was killed at its deadline.
            description: It is tried again by itself. The operator's log names the resource and the task.
        - alert: AWXBackupOverdue
          expr: >-
            time() - max by (namespace, name, awx) (awx_backup_schedule_due_timestamp_seconds{job="awx-operator"})
            > 2 * 3600
          labels:
            severity: warning
          annotations:
            summary: Schedule {{ $labels.namespace }}/{{ $labels.name }} is two hours behind with a good backup.
            description: "`kubectl describe awxbackupschedule` says why the last one is not finished."
        - alert: AWXBackupUnproven
          expr: >-
            time() - max by (namespace, name, awx) (awx_backup_schedule_proof_due_timestamp_seconds{job="awx-operator"})
            > 86400
          labels:
            severity: warning
          annotations:
            summary: Schedule {{ $labels.namespace }}/{{ $labels.name }} is a day behind with a drill that passes.
            description: "`kubectl get awxdrills -o wide` says why the last one has failed or not ended."
        - alert: AWXBackupOld
          expr: >-
            time() - max by (namespace, awx) (awx_backup_success_timestamp_seconds{job="awx-operator"})
            > 8 * 86400
          labels:
            severity: warning
          annotations:
            summary: The last good backup of {{ $labels.namespace }}/{{ $labels.awx }} is over eight days old.
            description: Take one, or let an AWXBackupSchedule do it.
    # For instances with `metrics: true`. Every web pod reports the same numbers.
    - name: awx
      rules:
        - alert: AWXMetricsDown
          expr: max by (namespace, awx) (up{job="awx"}) == 0
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: No web pod of {{ $labels.namespace }}/{{ $labels.awx }} answers scrapes.
            description: "`awx-operator status` says whether AWX is up. If it is, see the target's error in Prometheus."
        # A hold and a drain keep jobs pending on purpose.
        - alert: AWXJobsPending
          expr: >-
            max by (namespace, awx) (awx_pending_jobs_total{job="awx"}) > 0
            unless on (namespace, awx) label_replace(
              ansible_operator_resource_condition{job="awx-operator", type="Held"} == 1
              or ansible_operator_resource_condition{job="awx-operator", type="Ready", reason="Draining"},
              "awx", "$1", "name", "(.*)")
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.awx }} has had pending jobs for 30 minutes."
            description: In AWX, a pending job's details say what it waits for. Check the instance groups' capacity.
        - alert: AWXHasNoCapacity
          expr: >-
            max by (namespace, awx) (up{job="awx"}) == 1
            unless on (namespace, awx) awx_instance_capacity{job="awx", node_type=~"control|hybrid"} > 0
          for: 10m
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.awx }} has no task pod with capacity, so no job starts."
            description: "`awx-operator status` gives the state of the task pods."
        - alert: AWXExecutionNodeLost
          expr: >-
            max by (namespace, awx, hostname) (awx_instance_capacity{job="awx", node_type="execution"}) == 0
            and on (namespace, awx, hostname) awx_instance_info{job="awx", enabled="True"}
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: Node {{ $labels.hostname }} of {{ $labels.namespace }}/{{ $labels.awx }} has lost its capacity.
            description: Check receptor on that node, and its way to the mesh. In AWX, the instance shows its last error.
