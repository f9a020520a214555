---
# Adds the health check to argocd-cm. List it under `components` where Argo CD itself is installed.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: argocd-cm
    behavior: merge
    options:
      disableNameSuffixHash: true
    files:
      - resource.customizations.health.awx.ansible.com_AWX=health.lua
      - resource.customizations.health.awx.ansible.com_AWXBackup=health.lua
      - resource.customizations.health.awx.ansible.com_AWXBackupSchedule=health.lua
      - resource.customizations.health.awx.ansible.com_AWXDrill=health.lua
      - resource.customizations.health.awx.ansible.com_AWXMeshIngress=health.lua
      - resource.customizations.health.awx.ansible.com_AWXRestore=health.lua
