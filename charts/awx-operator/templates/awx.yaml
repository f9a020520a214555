{{- with (include "awx.values" . | fromJson).AWX -}}
  {{- if .enabled -}}
    {{- $metadata := dict "name" .name "namespace" $.Release.Namespace "annotations" .annotations -}}
    {{- with .labels }}{{ $_ := set $metadata "labels" . }}{{ end -}}
    {{- $spec := include "awx.spec" $ | fromJson -}}
    {{- include "awx.printKept" (dict "apiVersion" "awx.ansible.com/v1beta1" "kind" "AWX" "metadata" $metadata "spec" $spec) -}}
  {{- end -}}
{{- end -}}
