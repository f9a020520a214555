---
# Beside those of tests/sandbox/awx, for the cases that need real pods.
- object: AWX*/*
  path: status.completionTime
  reason: The age of the last good backup, and the time of a restore, can be read and alerted on.
- object: AWXBackup/*
  path: status.sizeBytes
  reason: A dump that is suddenly small can be noticed.
- object: AWX/second
  path: 'spec.*_secret'
  defect: true
  reason: A copy has generated Secrets of its own, so that either instance can rotate them.
- object: AWX/second
  path: 'status.*Secret'
  defect: true
  reason: A copy has generated Secrets of its own, so that either instance can rotate them.
- object: Deployment/second-*
  path: '*volumes[*-secret-key]'
  defect: true
  reason: A copy has generated Secrets of its own, so that either instance can rotate them.
- object: Deployment/second-*
  path: '*SECRET_KEY].name'
  defect: true
  reason: A copy has generated Secrets of its own, so that either instance can rotate them.
- object: ConfigMap/second-*
  path: 'data.settings.START_TASK_LIMIT'
  reason: A copy starts held and quiet.
- object: ConfigMap/second-*
  path: 'data.settings.LOG_AGGREGATOR_LOGGERS'
  reason: A copy starts held and quiet.
