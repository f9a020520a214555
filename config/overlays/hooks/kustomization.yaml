---
# Gives the operator your own task files. List each under `files`; its name says when it runs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: awx
resources:
  - ../../default
configMapGenerator:
  - name: awx-operator-hooks
    files:
      - after_backup.yml
patches:
  - path: mount.yaml
    target:
      kind: Deployment
      labelSelector: control-plane=controller-manager
