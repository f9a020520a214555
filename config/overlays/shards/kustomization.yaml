---
# Shards a and b, and the usual Deployment for every other resource.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: awx
resources:
  - ../../default
  - a
  - b
patches:
  - target:
      kind: Deployment
      labelSelector: "!awx.ansible.com/shard"
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --watch-label-selector=awx.ansible.com/shard notin (a,b)
