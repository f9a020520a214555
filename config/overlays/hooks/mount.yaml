---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller-manager
spec:
  template:
    spec:
      containers:
        - name: awx-manager
          env:
            - name: OPERATOR_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          volumeMounts:
            - name: hooks
              mountPath: /opt/ansible/hooks
              readOnly: true
      volumes:
        - name: hooks
          configMap:
            name: awx-operator-hooks
