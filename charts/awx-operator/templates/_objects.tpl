{{- /* A file of objects from config/, by "Kind/name", for this release. Takes the context and the file's name. */ -}}
{{- define "awx.generated" -}}
  {{- $ := first . -}}
  {{- $objects := $.Files.Get (printf "generated/%s.yaml" (last .)) | fromYaml | toJson -}}
  {{- $objects | replace "release-namespace" $.Release.Namespace | replace "release-name" $.Release.Name -}}
{{- end -}}

{{- define "awx.print" -}}
  {{- printf "\n---\n%s\n" (toYaml .) -}}
{{- end -}}

{{- /* Prints an object that neither an uninstall nor a change of values may delete. */ -}}
{{- define "awx.printKept" -}}
  {{- $notes := merge (dict) (.metadata.annotations | default dict) (dict "helm.sh/resource-policy" "keep") -}}
  {{- $_ := set .metadata "annotations" $notes -}}
  {{- include "awx.print" . -}}
{{- end -}}

{{- /* The AWX as the cluster has it. It is empty at a first install, and under `helm template`. */ -}}
{{- define "awx.live" -}}
  {{- $name := (include "awx.values" . | fromJson).AWX.name -}}
  {{- if .Capabilities.APIVersions.Has "awx.ansible.com/v1beta1/AWX" -}}
    {{- lookup "awx.ansible.com/v1beta1" "AWX" .Release.Namespace $name | toJson -}}
  {{- else -}}
    {}
  {{- end -}}
{{- end -}}
