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
            - name: WATCH_NAMESPACE
              $patch: delete
