{{- /*
Helm deletes what a release no longer has, and the community chart marks nothing to be kept. So an upgrade
from it that forgot the old values would delete the AWX and its key. This file only refuses that.
*/ -}}
{{- if .Release.IsUpgrade -}}
  {{- $rendered := list -}}
  {{- range list "awx" "secrets" "database-secret" "volumes" "extra" "monitoring" -}}
    {{- range regexSplit "(?m)^---" (include (printf "%s/%s.yaml" $.Template.BasePath .) $) -1 -}}
      {{- with fromYaml . }}{{ $rendered = append $rendered (print .kind "/" (.metadata).name) }}{{ end -}}
    {{- end -}}
  {{- end -}}
  {{- $versions := dict "Secret" "v1" "PersistentVolumeClaim" "v1" -}}
  {{- if .Capabilities.APIVersions.Has "awx.ansible.com/v1beta1/AWX" -}}
    {{- $_ := set $versions "AWX" "awx.ansible.com/v1beta1" -}}
  {{- end -}}
  {{- $lost := list -}}
  {{- range $kind, $version := $versions -}}
    {{- range (lookup $version $kind $.Release.Namespace "").items -}}
      {{- $notes := .metadata.annotations | default dict -}}
      {{- $id := print $kind "/" .metadata.name -}}
      {{- $isOurs := eq (get $notes "meta.helm.sh/release-name") $.Release.Name -}}
      {{- $isToken := eq (toString .type) "kubernetes.io/service-account-token" -}}
      {{- if and $isOurs (not (or $isToken (hasKey $notes "helm.sh/resource-policy") (has $id $rendered))) -}}
        {{- $lost = append $lost $id -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
  {{- with $lost -}}
    {{- fail (printf "With these values, Helm would delete %s. Give the release's old values, with --reuse-values or -f; or first annotate each object with helm.sh/resource-policy=keep" (join ", " .)) -}}
  {{- end -}}
{{- end -}}
