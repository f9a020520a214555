---
apiVersion: v1
kind: Service
metadata:
  name: controller-manager-metrics-service
  labels:
    control-plane: controller-manager
spec:
  selector:
    control-plane: controller-manager
  ports:
    - name: https
      port: 8443
      protocol: TCP
      targetPort: https
