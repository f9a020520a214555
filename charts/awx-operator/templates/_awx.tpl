{{- /* The AWX's spec: what the other values imply, under what AWX.spec says. */ -}}
{{- define "awx.spec" -}}
  {{- $awx := (include "awx.values" . | fromJson).AWX -}}
  {{- /* As Helm gives it: a field that is null or left out stays so. */ -}}
  {{- $spec := deepCopy ((.Values.AWX).spec | default dict) -}}
  {{- $implied := dict -}}
  {{- range include "awx.customSecrets" . | fromJson -}}
    {{- if eq .field "image_pull_secrets" -}}
      {{- $_ := set $spec .field (append (get $spec .field | default list) .name | uniq) -}}
    {{- else -}}
      {{- $_ := set $implied .field .name -}}
    {{- end -}}
  {{- end -}}
  {{- if $awx.postgres.enabled -}}
    {{- $_ := set $implied "postgres_configuration_secret" (include "awx.databaseSecretName" $awx) -}}
  {{- end -}}
  {{- $volumes := include "awx.volumes" . | fromJson -}}
  {{- with $volumes.postgres -}}
    {{- $_ := set $implied "postgres_storage_class" .class -}}
    {{- $_ := set $implied "postgres_storage_requirements" (dict "requests" (dict "storage" .size)) -}}
  {{- end -}}
  {{- if $volumes.projects -}}
    {{- $_ := set $spec "projects_existing_claim" (print $awx.name "-projects-claim") -}}
  {{- end -}}

  {{- /* An AWX that the community chart ran as root has root's files on its volumes. */ -}}
  {{- $root := dict "runAsUser" 0 "runAsGroup" 0 "fsGroup" 0 "fsGroupChangePolicy" "OnRootMismatch" -}}
  {{- $present := ((include "awx.live" . | fromJson).spec).security_context_settings -}}
  {{- if include "awx.isOn" (list $awx.runAsRoot (eq (toJson $present) (toJson $root))) -}}
    {{- $_ := set $implied "security_context_settings" $root -}}
  {{- end -}}

  {{- range $field, $value := $implied -}}
    {{- if not (hasKey $spec $field) }}{{ $_ := set $spec $field $value }}{{ end -}}
  {{- end -}}
  {{- toJson $spec -}}
{{- end -}}
