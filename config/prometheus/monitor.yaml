---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: awx-operator-controller-manager-metrics-monitor
  labels:
    control-plane: controller-manager
spec:
  selector:
    matchLabels:
      control-plane: controller-manager
  endpoints:
    - port: https
      scheme: https
      path: /metrics
      authorization:
        credentials:
          name: awx-operator-metrics-scraper
          key: token
      # The certificate is self-signed unless one is mounted at --metrics-cert-dir.
      tlsConfig:
        insecureSkipVerify: true
      # Keeps `namespace` as the resource's, not the operator's.
      honorLabels: true
      relabelings:
        - action: replace
          targetLabel: job
          replacement: awx-operator
