---
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namePrefix: awx-operator-
nameSuffix: -a
resources:
  - ../../../manager
components:
  - ../../../components/shard
labels:
  - pairs: {awx.ansible.com/shard: a}
    includeSelectors: true
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --leader-election-id=awx-operator-a}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --watch-label-selector=awx.ansible.com/shard=a}
