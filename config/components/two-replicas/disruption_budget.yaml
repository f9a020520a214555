---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: awx-operator-controller-manager
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      control-plane: controller-manager
