---
# Each check lists every alert that fires at that moment.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: The operator goes away
    interval: 1m
    input_series:
      - series: up{job="awx-operator"}
        values: 1x10 0x20
    promql_expr_test:
      - eval_time: 14m
        expr: ALERTS{alertstate="firing"}
        exp_samples: []
      - eval_time: 20m
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: ALERTS{alertname="AWXOperatorDown", alertstate="firing", severity="critical"}
            value: 1
  - name: A standby is fine, two are not
    interval: 1m
    input_series:
      - series: up{job="awx-operator"}
        values: 1x60
      - series: leader_election_master_status{job="awx-operator", namespace="awx", name="one", pod="a"}
        values: 1x10 0x20
      - series: leader_election_master_status{job="awx-operator", namespace="awx", name="one", pod="b"}
        values: 0x30
      - series: leader_election_master_status{job="awx-operator", namespace="awx", name="two", pod="c"}
        values: 1x30
    promql_expr_test:
      - eval_time: 10m
        expr: ALERTS{alertstate="firing"}
        exp_samples: []
      - eval_time: 20m
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: ALERTS{alertname="AWXOperatorHasNoLeader", alertstate="firing", severity="critical", namespace="awx", name="one"}
            value: 1
  - name: One shard's pod is gone
    interval: 1m
    input_series:
      - series: up{job="awx-operator"}
        values: 1x60
      - series: leader_election_master_status{job="awx-operator", namespace="awx", name="one", pod="a"}
        values: 1x10 stale
      - series: leader_election_master_status{job="awx-operator", namespace="awx", name="two", pod="b"}
        values: 1x30
    promql_expr_test:
      - eval_time: 12m
        expr: ALERTS{alertstate="firing"}
        exp_samples: []
      - eval_time: 20m
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: >-
              ALERTS{alertname="AWXOperatorHasNoLeader", alertstate="firing", severity="critical", namespace="awx", name="one"}
            value: 1
  - name: The API server is lost briefly, then for long
    interval: 1m
    input_series:
      - series: up{job="awx-operator"}
        values: 1x60
      - series: ansible_operator_api_reachable{job="awx-operator", namespace="awx", pod="a"}
        values: 1 0 0 1x7 0x20
    promql_expr_test:
      - eval_time: 7m
        expr: ALERTS{alertstate="firing"}
        exp_samples: []
      - eval_time: 20m
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: ALERTS{alertname="AWXOperatorCannotReachAPI", alertstate="firing", severity="warning", namespace="awx", pod="a"}
            value: 1
  - name: A stalled resource raises one alert, which clears
    interval: 1m
    input_series:
      - series: up{job="awx-operator"}
        values: 1x60
      - series: ansible_operator_resource_condition{job="awx-operator", GVK="AWX", namespace="a", name="demo", type="Stalled", reason="SecretMissing"}
        values: 1x45 0x15
      - series: ansible_operator_resource_condition{job="awx-operator", GVK="AWX", namespace="a", name="demo", type="Ready", reason="SecretMissing"}
        values: 0x45 1x15
    promql_expr_test:
      - eval_time: 4m
        expr: ALERTS{alertstate="firing"}
        exp_samples: []
      - eval_time: 40m
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: >-
              ALERTS{alertname="AWXResourceStalled", alertstate="firing", severity="warning",
              GVK="AWX", namespace="a", name="demo", reason="SecretMissing"}
            value: 1
      - eval_time: 50m
        expr: ALERTS{alertstate="firing"}
        exp_samples: []
  - name: A resource moves from one wait to the next and never gets ready
    interval: 1m
    input_series:
      - series: up{job="awx-operator"}
        values: 1x60
      - series: ansible_operator_resource_condition{job="awx-operator", GVK="AWX", namespace="a", name="demo", type="Ready", reason="Database"}
        values: 0x20 stale
      - series: ansible_operator_resource_condition{job="awx-operator", GVK="AWX", namespace="a", name="demo", type="Ready", reason="Migrating"}
        values: _x21 0x39
      - series: ansible_operator_resource_condition{job="awx-operator", GVK="AWX", namespace="a", name="fine", type="Ready", reason="Ready"}
        values: 1x60
      - series: ansible_operator_resource_condition{job="awx-operator", GVK="AWX", namespace="a", name="on-purpose", type="Ready", reason="Paused"}
        values: 0x60
    promql_expr_test:
      - eval_time: 29m
        expr: ALERTS{alertstate="firing"}
        exp_samples: []
      - eval_time: 35m
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: ALERTS{alertname="AWXResourceNotReady", alertstate="firing", severity="warning", GVK="AWX", namespace="a", name="demo"}
            value: 1
  - name: One time-out is tolerated, three are not
    interval: 1m
    input_series:
      - series: up{job="awx-operator"}
        values: 1x60
      - series: ansible_operator_task_timeouts_total{job="awx-operator", GVK="AWX", task="t"}
        values: _x10 1x19 2 3 4x28
    promql_expr_test:
      - eval_time: 20m
        expr: ALERTS{alertstate="firing"}
        exp_samples: []
      - eval_time: 35m
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: ALERTS{alertname="AWXOperatorTaskInterrupted", alertstate="firing", severity="warning", GVK="AWX", task="t"}
            value: 1
      - eval_time: 55m
        expr: ALERTS{alertstate="firing"}
        exp_samples: []
  - name: A task is killed three times between two scrapes
    interval: 1m
    input_series:
      - series: up{job="awx-operator"}
        values: 1x60
      - series: ansible_operator_task_kills_total{job="awx-operator", GVK="AWX", task="t"}
        values: _x20 3x40
    promql_expr_test:
      - eval_time: 25m
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: ALERTS{alertname="AWXOperatorTaskInterrupted", alertstate="firing", severity="warning", GVK="AWX", task="t"}
            value: 1
      - eval_time: 45m
        expr: ALERTS{alertstate="firing"}
        exp_samples: []
  - name: The first run to time out counts
    interval: 1m
    input_series:
      - series: up{job="awx-operator"}
        values: 1x60
      - series: ansible_operator_run_timeouts_total{job="awx-operator", GVK="AWX"}
        values: _x20 1x40
    promql_expr_test:
      - eval_time: 19m
        expr: ALERTS{alertstate="firing"}
        exp_samples: []
      - eval_time: 25m
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: ALERTS{alertname="AWXOperatorRunTimedOut", alertstate="firing", severity="warning", GVK="AWX"}
            value: 1
      - eval_time: 45m
        expr: ALERTS{alertstate="firing"}
        exp_samples: []
  - name: A schedule that falls behind, and the newest backup growing old
    interval: 2m
    input_series:
      - series: up{job="awx-operator"}
        values: 1x7000
      - series: awx_backup_schedule_due_timestamp_seconds{job="awx-operator", namespace="a", name="s", awx="x"}
        values: 3600x119 stale
      - series: awx_backup_success_timestamp_seconds{job="awx-operator", namespace="a", name="older", awx="x"}
        values: 0x7000
      - series: awx_backup_success_timestamp_seconds{job="awx-operator", namespace="a", name="newer", awx="x"}
        values: 86400x7000
    promql_expr_test:
      - eval_time: 170m
        expr: ALERTS{alertstate="firing"}
        exp_samples: []
      - eval_time: 190m
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: ALERTS{alertname="AWXBackupOverdue", alertstate="firing", severity="warning", namespace="a", name="s", awx="x"}
            value: 1
      - eval_time: 8d12h
        expr: ALERTS{alertstate="firing"}
        exp_samples: []
      - eval_time: 9d1h
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: ALERTS{alertname="AWXBackupOld", alertstate="firing", severity="warning", namespace="a", awx="x"}
            value: 1
  - name: A proof is overdue after a day
    interval: 2m
    input_series:
      - series: up{job="awx-operator"}
        values: 1x800
      - series: awx_backup_schedule_proof_due_timestamp_seconds{job="awx-operator", namespace="a", name="s", awx="x"}
        values: 3600x800
    promql_expr_test:
      - eval_time: 24h50m
        expr: ALERTS{alertstate="firing"}
        exp_samples: []
      - eval_time: 25h10m
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: ALERTS{alertname="AWXBackupUnproven", alertstate="firing", severity="warning", namespace="a", name="s", awx="x"}
            value: 1
  - name: A filling volume is told until it has room
    interval: 1m
    input_series:
      - series: up{job="awx-operator"}
        values: 1x20
      - series: ansible_operator_resource_condition{job="awx-operator", namespace="a", name="b", type="VolumeFilling"}
        values: 1x9 0x9
    promql_expr_test:
      - eval_time: 6m
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: ALERTS{alertname="AWXDatabaseVolumeFilling", alertstate="firing", severity="warning", namespace="a", name="b"}
            value: 1
      - eval_time: 12m
        expr: ALERTS{alertstate="firing"}
        exp_samples: []
  - name: A roll-back is told at once, and a hold once it may be forgotten
    interval: 1m
    input_series:
      - series: up{job="awx-operator"}
        values: 1x800
      - series: ansible_operator_resource_condition{job="awx-operator", namespace="a", name="b", type="Stalled", reason="RolledBack"}
        values: 1x3 stale
      - series: ansible_operator_resource_condition{job="awx-operator", namespace="a", name="c", type="Held", reason="Copy"}
        values: 1x800
    promql_expr_test:
      - eval_time: 1m
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: ALERTS{alertname="AWXUpgradeRolledBack", alertstate="firing", severity="warning", namespace="a", name="b"}
            value: 1
      - eval_time: 11h
        expr: ALERTS{alertstate="firing"}
        exp_samples: []
      - eval_time: 13h
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: ALERTS{alertname="AWXHeldForLong", alertstate="firing", severity="warning", namespace="a", name="c"}
            value: 1
  - name: Jobs stay pending, but not under a hold or a drain
    interval: 1m
    input_series:
      - {series: 'up{job="awx-operator"}', values: 1x40}
      - {series: 'awx_pending_jobs_total{job="awx", namespace="a", awx="stuck", pod="one"}', values: 2x40}
      - {series: 'awx_pending_jobs_total{job="awx", namespace="a", awx="stuck", pod="two"}', values: 2x40}
      - {series: 'awx_pending_jobs_total{job="awx", namespace="a", awx="busy"}', values: 2x20 0 2x20}
      - {series: 'awx_pending_jobs_total{job="awx", namespace="a", awx="held"}', values: 2x40}
      - {series: 'awx_pending_jobs_total{job="awx", namespace="a", awx="draining"}', values: 2x40}
      - series: ansible_operator_resource_condition{job="awx-operator", namespace="a", name="held", type="Held"}
        values: 1x40
      - series: ansible_operator_resource_condition{job="awx-operator", namespace="a", name="draining", type="Ready", reason="Draining"}
        values: 0x40
    promql_expr_test:
      - eval_time: 35m
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: ALERTS{alertname="AWXJobsPending", alertstate="firing", severity="warning", namespace="a", awx="stuck"}
            value: 1
  - name: AWX loses its task pods, a node or its web pods
    interval: 1m
    input_series:
      - {series: 'up{job="awx-operator"}', values: 1x20}
      - {series: 'up{job="awx", namespace="a", awx="down"}', values: 0x20}
      - {series: 'up{job="awx", namespace="a", awx="empty"}', values: 1x20}
      - {series: 'up{job="awx", namespace="a", awx="mesh"}', values: 1x20}
      - {series: 'awx_instance_capacity{job="awx", namespace="a", awx="mesh", node_type="control"}', values: 50x20}
      - series: awx_instance_capacity{job="awx", namespace="a", awx="mesh", node_type="execution", hostname="lost"}
        values: 0x20
      - series: awx_instance_capacity{job="awx", namespace="a", awx="mesh", node_type="execution", hostname="off"}
        values: 0x20
      - {series: 'awx_instance_info{job="awx", namespace="a", awx="mesh", hostname="lost", enabled="True"}', values: 1x20}
      - {series: 'awx_instance_info{job="awx", namespace="a", awx="mesh", hostname="off", enabled="False"}', values: 1x20}
    promql_expr_test:
      - eval_time: 15m
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: ALERTS{alertname="AWXMetricsDown", alertstate="firing", severity="warning", namespace="a", awx="down"}
            value: 1
          - labels: ALERTS{alertname="AWXHasNoCapacity", alertstate="firing", severity="critical", namespace="a", awx="empty"}
            value: 1
          - labels: ALERTS{alertname="AWXExecutionNodeLost", alertstate="firing", severity="warning", namespace="a", awx="mesh", hostname="lost"}
            value: 1
