{{- /* What holds data, or what a running AWX needs in order to read it. */ -}}
{{- $kept := list "Namespace" "PersistentVolume" "PersistentVolumeClaim" "Secret" "ExternalSecret" "SealedSecret" "AWX" "AWXBackup" "AWXMeshIngress" -}}
{{- range (include "awx.values" . | fromJson).extraDeploy -}}
  {{- range $text := regexSplit "(?m)^---" (tpl (kindIs "string" . | ternary . (toYaml .)) $) -1 -}}
    {{- $object := fromYaml $text -}}
    {{- if not $object.kind -}}
      {{- /* Comments, or a mistake that Helm will name. */ -}}
      {{- printf "\n---\n%s\n" $text -}}
    {{- else -}}
      {{- range and (hasSuffix "List" $object.kind) $object.items | default (list $object) -}}
        {{- include (has .kind $kept | ternary "awx.printKept" "awx.print") . -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
