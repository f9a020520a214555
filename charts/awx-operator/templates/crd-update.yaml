{{- /* Helm installs crds/ once, and never updates it. This Job does, with an account that cannot delete a CRD. */ -}}
{{- $v := include "awx.values" . | fromJson -}}
{{- $names := list -}}
{{- $outdated := false -}}
{{- if include "awx.isOn" (list $v.crds.update $v.rbac.create) -}}
  {{- range $path, $_ := .Files.Glob "crds/*.yaml" -}}
    {{- $crd := $.Files.Get $path | fromYaml -}}
    {{- $names = append $names $crd.metadata.name -}}
    {{- $live := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name -}}
    {{- $outdated = or $outdated (ne (toJson ($live.spec).versions) (toJson $crd.spec.versions)) -}}
  {{- end -}}
{{- end -}}
{{- if $outdated -}}
{{- $pod := (include "awx.deployment" . | fromJson).spec.template.spec -}}
{{- $name := "awx-operator-update-crds" -}}
{{- $wideName := print $name "-" .Release.Namespace -}}
{{- $hook := dict "helm.sh/hook" "pre-install,pre-upgrade" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" -}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  annotations: {{ toJson $hook }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $wideName }}
  annotations: {{ toJson $hook }}
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: {{ toJson $names }}
    verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $wideName }}
  annotations: {{ toJson $hook }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $wideName }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ quote .Release.Namespace }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  annotations: {{ merge (dict "helm.sh/hook-weight" "1") $hook | toJson }}
spec:
  # Within Helm's own five minutes, so that it reports the Job and not a time-out.
  activeDeadlineSeconds: 270
  backoffLimit: 2
  template:
    metadata:
      labels:
        # A sidecar would keep the Job from ending.
        sidecar.istio.io/inject: "false"
      annotations:
        linkerd.io/inject: disabled
    spec:
      {{- pick $pod "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" "securityContext" | toYaml | nindent 6 }}
      {{- with ($pod.affinity).nodeAffinity }}
      affinity:
        nodeAffinity: {{ toJson . }}
      {{- end }}
      serviceAccountName: {{ $name }}
      restartPolicy: Never
      containers:
        - name: update
          command: [awx-operator, crds, --apply]
          {{- pick (first $pod.containers) "image" "imagePullPolicy" "resources" "securityContext" "terminationMessagePolicy" | toYaml | nindent 10 }}
{{- end }}
