---
# Leaves only the Deployment, which a further shard runs beside an installation's account and settings.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target:
      kind: Namespace|ConfigMap|Service|PodDisruptionBudget
    patch: |
      $patch: delete
      apiVersion: v1
      kind: any
      metadata: {name: any}
