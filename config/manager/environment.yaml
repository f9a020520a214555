---
# Each key becomes a variable of the operator at its next start: RELATED_IMAGE_AWX, HTTPS_PROXY and so on.
apiVersion: v1
kind: ConfigMap
metadata:
  name: awx-manager-config
