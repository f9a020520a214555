---
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: awx
resources:
  - scraper.yaml
  - monitor.yaml
  - alerts.yaml
# As in ../default, each installation has a binding of its own.
configurations:
  - names.yaml
vars:
  - name: SCRAPER_NAMESPACE
    objref: {apiVersion: v1, kind: ServiceAccount, name: awx-operator-metrics-scraper}
    fieldref: {fieldPath: metadata.namespace}
