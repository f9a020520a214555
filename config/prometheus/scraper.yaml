---
# An account that can only read metrics, so that Prometheus never sends its own token to the operator.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: awx-operator-metrics-scraper
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
metadata:
  name: awx-operator-metrics-scraper
  annotations:
    kubernetes.io/service-account.name: awx-operator-metrics-scraper
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: awx-operator-metrics-scraper-$(SCRAPER_NAMESPACE)
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: awx-operator-metrics-reader
subjects:
  - kind: ServiceAccount
    name: awx-operator-metrics-scraper
