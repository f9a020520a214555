{{- $v := include "awx.values" . | fromJson -}}
{{- range $part := list "prometheus" "grafana" -}}
  {{- if get $v.monitoring $part -}}
    {{- range include "awx.generated" (list $ $part) | fromJson -}}
      {{- if or $v.rbac.create (not (contains "Role" .kind)) -}}
        {{- $_ := mergeOverwrite .metadata (dict "labels" (deepCopy $v.monitoring.labels)) -}}
        {{- include "awx.print" . -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
