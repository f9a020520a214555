---
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: awx
resources:
  - scraper.yaml
  - monitor.yaml
  - alerts.yaml
