---
- group: ""
  version: v1
  kind: ConfigMap
  role: greeter
  manageStatus: false
  taskTimeout: 15s
  selector:
    matchLabels:
      greet: me
