---
# Grafana's dashboard sidecar loads ConfigMaps with this label. Without one, import the file by hand.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: awx
configMapGenerator:
  - name: awx-operator-dashboard
    files:
      - awx-operator.json
    options:
      disableNameSuffixHash: true
      labels:
        grafana_dashboard: "1"
