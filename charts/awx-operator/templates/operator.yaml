{{- $v := include "awx.values" . | fromJson -}}
{{- $deployment := include "awx.deployment" . | fromJson -}}
{{- range include "awx.generated" (list . "operator") | fromJson -}}
  {{- $wanted := true -}}
  {{- if contains "Role" .kind -}}
    {{- $wanted = $v.rbac.create -}}
    {{- if and $v.allNamespaces (contains "-awx-manager-role" .metadata.name) -}}
      {{- range compact (list .metadata .roleRef) -}}
        {{- $_ := set . "name" (print .name "-" $.Release.Namespace) -}}
      {{- end -}}
      {{- range compact (list . .roleRef) -}}
        {{- $_ := set . "kind" (print "Cluster" .kind) -}}
      {{- end -}}
      {{- $_ := unset .metadata "namespace" -}}
    {{- end -}}
  {{- else if eq .kind "PodDisruptionBudget" -}}
    {{- $wanted = gt (int $deployment.spec.replicas) 1 -}}
  {{- else if and (eq .kind "ConfigMap") $v.environment -}}
    {{- $data := dict -}}
    {{- range $name, $value := $v.environment -}}
      {{- $_ := set $data $name (kindIs "string" $value | ternary $value (toJson $value)) -}}
    {{- end -}}
    {{- $_ := set . "data" $data -}}
  {{- end -}}
  {{- if $wanted -}}
    {{- include "awx.print" (eq .kind "Deployment" | ternary $deployment .) -}}
  {{- end -}}
{{- end -}}
