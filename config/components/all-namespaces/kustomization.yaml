---
# Watches every namespace, and so may read every Secret in the cluster.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target:
      kind: Role
      name: .*awx-manager-role
    options:
      allowKindChange: true
    patch: |
      - {op: replace, path: /kind, value: ClusterRole}
      - {op: replace, path: /metadata/name, value: awx-operator-awx-manager-role-$(OPERATOR_NAMESPACE)}
      - {op: remove, path: /metadata/namespace}
  - target:
      kind: RoleBinding
      name: .*awx-manager-rolebinding
    options:
      allowKindChange: true
    patch: |
      - {op: replace, path: /kind, value: ClusterRoleBinding}
      - {op: replace, path: /metadata/name, value: awx-operator-awx-manager-rolebinding-$(OPERATOR_NAMESPACE)}
      - {op: replace, path: /roleRef/kind, value: ClusterRole}
      - {op: replace, path: /roleRef/name, value: awx-operator-awx-manager-role-$(OPERATOR_NAMESPACE)}
      - {op: remove, path: /metadata/namespace}
  - target:
      kind: Deployment
      labelSelector: control-plane=controller-manager
    path: watch_all.yaml
