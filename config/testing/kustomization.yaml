---
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: awx-testing
resources:
  - ../default
# The molecule scenarios delete only an installation that has this label.
labels:
  - pairs:
      awx.ansible.com/testing: "true"
patches:
  - target:
      kind: Deployment
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --zap-log-level=debug
