---
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: awx
namePrefix: awx-operator-
resources:
  - ../crd
  - ../rbac
  - ../manager
components:
  - ../keep
# Cluster-wide objects of one installation have its namespace in their names. Unlike a replacement,
# a variable is filled in last, and so follows the `namespace` of a kustomization that includes this one.
configurations:
  - names.yaml
vars:
  - name: OPERATOR_NAMESPACE
    objref: {apiVersion: v1, kind: ServiceAccount, name: controller-manager}
    fieldref: {fieldPath: metadata.namespace}
