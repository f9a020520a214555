---
- &common
  group: awx.ansible.com
  version: v1beta1
  kind: AWX
  playbook: playbooks/awx.yml
  snakeCaseParameters: false
  specVariables: false
  taskTimeout: 60s
  runTimeout: 10m
  preload: [awx_operator.plan]

- <<: *common
  version: v1alpha1
  kind: AWXMeshIngress
  optional: true
  playbook: playbooks/mesh_ingress.yml
  finalizer:
    name: awx.ansible.com/awx-mesh-ingress-finalizer
    playbook: playbooks/mesh_ingress_removal.yml

- <<: *common
  kind: AWXBackup
  optional: true
  oneShot: true
  takeOver: awx_operator.archive.inheritance:take_over
  playbook: playbooks/backup.yml
  finalizer:
    name: awx.ansible.com/finalizer
    playbook: playbooks/backup_removal.yml
  gauges:
    - name: awx_backup_success_timestamp_seconds
      help: When a good backup ended
      field: status.completionTime
      labels: {awx: spec.deployment_name}
    - name: awx_backup_size_bytes
      help: The size of a backup's dump
      field: status.sizeBytes
      labels: {awx: spec.deployment_name}

- <<: *common
  kind: AWXRestore
  optional: true
  oneShot: true
  playbook: playbooks/restore.yml

- <<: *common
  kind: AWXDrill
  optional: true
  oneShot: true
  playbook: playbooks/drill.yml
  gauges:
    - name: awx_drill_success_timestamp_seconds
      help: When a drill proved a backup
      field: status.provenTime
      labels: {awx: spec.deployment_name}
    - name: awx_drill_duration_seconds
      help: How long a drill took, whatever its result
      field: status.durationSeconds
      labels: {awx: spec.deployment_name}

- <<: *common
  kind: AWXBackupSchedule
  optional: true
  playbook: playbooks/backup_schedule.yml
  gauges:
    - name: awx_backup_schedule_due_timestamp_seconds
      help: The first scheduled time that has no good backup yet
      field: status.dueTime
      labels: {awx: spec.deployment_name}
    - name: awx_backup_schedule_proof_due_timestamp_seconds
      help: When a schedule's next drill is, or was, due
      field: status.proofDueTime
      labels: {awx: spec.deployment_name}
