{{- $awx := (include "awx.values" . | fromJson).AWX -}}
{{- if and $awx.enabled $awx.postgres.enabled -}}
  {{- $name := include "awx.databaseSecretName" $awx -}}
  {{- $live := lookup "v1" "Secret" .Release.Namespace $name -}}
  {{- $defaults := dict "port" "5432" "sslmode" "prefer" "target_session_attrs" "any" "type" "unmanaged" -}}
  {{- $texts := dict -}}
  {{- range $source := list "host" "port" "dbName" "username" "password" "sslmode" "target_session_attrs" "type" -}}
    {{- $key := eq $source "dbName" | ternary "database" $source -}}
    {{- $value := get $awx.postgres $source -}}
    {{- $inUse := dig "data" $key "" $live | b64dec -}}
    {{- if eq (toString $value) "" -}}
      {{- $value = $inUse | default (get $defaults $key) -}}
    {{- else if and $inUse (regexMatch "^[\"']" (toString $value)) -}}
      {{- /* The community chart needed a second pair of quotes around some values, and dropped it. */ -}}
      {{- if eq $inUse (print "text: " $value | fromYaml).text }}{{ $value = $inUse }}{{ end -}}
    {{- end -}}
    {{- $_ := set $texts $key (include "awx.text" (list (print "AWX.postgres." $source) $value)) -}}
  {{- end -}}
  {{- include "awx.printSecret" (list . (dict "metadata" (dict "name" $name) "type" "Opaque" "texts" $texts)) -}}
{{- end -}}
