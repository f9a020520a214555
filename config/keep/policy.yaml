---
# For tools that heed no annotation, such as `kubectl delete -k`. No policy can guard a policy, so a finalizer
# keeps these two in force for a second try. `make uninstall` removes them.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: keep
  finalizers: [awx.ansible.com/keep]
spec:
  # With its defaults, or a server-side apply would conflict with an earlier one on the client's side.
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector:
      matchLabels:
        awx.ansible.com/keep: "true"
    resourceRules:
      - apiGroups: ["", apiextensions.k8s.io, rbac.authorization.k8s.io]
        apiVersions: ["*"]
        resources: [namespaces, customresourcedefinitions, clusterroles]
        operations: [DELETE]
        scope: "*"
  validations:
    - expression: "false"
      reason: Forbidden
      message: >-
        this is kept, so that removing the operator leaves AWX and its data.
        To delete it all the same, first remove its label awx.ansible.com/keep
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: keep
  finalizers: [awx.ansible.com/keep]
spec:
  policyName: keep
  validationActions: [Deny]
