---
varReference:
  - {kind: ClusterRoleBinding, path: metadata/name}
