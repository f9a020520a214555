---
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namePrefix: awx-operator-
nameSuffix: -b
resources:
  - ../../../manager
components:
  - ../../../components/shard
labels:
  - pairs: {awx.ansible.com/shard: b}
    includeSelectors: true
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --leader-election-id=awx-operator-b}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --watch-label-selector=awx.ansible.com/shard=b}
