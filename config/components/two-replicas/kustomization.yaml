---
# A leader and a standby, on different nodes where there are several.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - disruption_budget.yaml
patches:
  - target:
      kind: Deployment
      labelSelector: control-plane=controller-manager
    path: standby.yaml
