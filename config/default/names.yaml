---
varReference:
  - {kind: ClusterRole, path: metadata/name}
  - {kind: ClusterRoleBinding, path: metadata/name}
  - {kind: ClusterRoleBinding, path: roleRef/name}
# Older releases of kustomize do not know this one.
nameReference:
  - group: admissionregistration.k8s.io
    kind: ValidatingAdmissionPolicy
    fieldSpecs:
      - {group: admissionregistration.k8s.io, kind: ValidatingAdmissionPolicyBinding, path: spec/policyName}
