---
# Beside those of tests/sandbox/awx, for the cases that need real pods.
- object: AWX*/*
  path: status.completionTime
  reason: The age of the last good backup, and the time of a restore, can be read and alerted on.
- object: AWXBackup/*
  path: status.sizeBytes
  reason: A dump that is suddenly small can be noticed.
