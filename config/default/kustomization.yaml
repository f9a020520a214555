---
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: awx
namePrefix: awx-operator-
resources:
  - ../crd
  - ../rbac
  - ../manager
