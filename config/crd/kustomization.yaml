# Generated from operator/awx_operator/spec by `make generate`. Do not edit.
---
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- bases/awx.ansible.com_awxs.yaml
- bases/awx.ansible.com_awxmeshingresses.yaml
- bases/awx.ansible.com_awxbackups.yaml
- bases/awx.ansible.com_awxrestores.yaml
- bases/awx.ansible.com_awxbackupschedules.yaml
- bases/awx.ansible.com_awxdrills.yaml
