{{- range $part, $volume := include "awx.volumes" . | fromJson }}
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: {{ quote .name }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  storageClassName: {{ quote .class }}
  accessModes: [{{ quote .mode }}]
  capacity:
    storage: {{ toJson .size }}
  hostPath:
    path: {{ quote .path }}
  persistentVolumeReclaimPolicy: {{ quote .policy }}
{{- if eq $part "projects" }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ print (trimSuffix "volume" .name) "claim" | quote }}
  namespace: {{ quote $.Release.Namespace }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  storageClassName: {{ quote .class }}
  accessModes: [{{ quote .mode }}]
  volumeMode: Filesystem
  resources:
    requests:
      storage: {{ toJson .size }}
{{- end }}
{{- end }}
