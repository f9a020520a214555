---
# What must outlive the operator. Without the CRDs or the namespace there is no AWX, and other installations
# use the ClusterRoles. Leaving them out of `default` would not do: a GitOps tool would then prune them.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - policy.yaml
patches:
  - target:
      kind: CustomResourceDefinition|Namespace|ClusterRole|ValidatingAdmissionPolicy.*
    patch: |
      apiVersion: v1
      kind: any
      metadata:
        name: any
        labels:
          awx.ansible.com/keep: "true"
        annotations:
          argocd.argoproj.io/sync-options: Prune=false,Delete=false
          kustomize.toolkit.fluxcd.io/prune: disabled
          helm.sh/resource-policy: keep
