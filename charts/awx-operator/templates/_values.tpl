{{- /* Helpers return a mapping as JSON, which their callers read with fromJson. */ -}}

{{- /* The values over this chart's defaults. With --reuse-values, Helm itself supplies the previous chart's. */ -}}
{{- define "awx.values" -}}
  {{- $values := .Files.Get "generated/defaults.yaml" | fromYaml -}}
  {{- include "awx.overlay" (list $values .Values) -}}
  {{- toJson $values -}}
{{- end -}}

{{- /* Changes the first mapping. Unlike with mergeOverwrite, a null leaves the default in place. */ -}}
{{- define "awx.overlay" -}}
  {{- $base := first . -}}
  {{- range $key, $value := last . -}}
    {{- if and (kindIs "map" $value) (kindIs "map" (get $base $key)) -}}
      {{- include "awx.overlay" (list (get $base $key) $value) -}}
    {{- else if not (kindIs "invalid" $value) -}}
      {{- $_ := set $base $key $value -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- /* The keys that the defaults lack, as words. Takes the defaults, the values and the path so far. */ -}}
{{- define "awx.unknownKeys" -}}
  {{- $known := index . 0 -}}
  {{- $path := index . 2 -}}
  {{- range $key, $value := index . 1 -}}
    {{- $place := print $path $key -}}
    {{- if has $place (list "global" "AWX.spec") -}}
    {{- else if not (hasKey $known $key) -}}
      {{- print $place " " -}}
    {{- else if and (kindIs "map" $value) (get $known $key) -}}
      {{- include "awx.unknownKeys" (list (get $known $key) $value (print $place ".")) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- /* A value that must be given, as text. Takes its name and the value. No message quotes the value. */ -}}
{{- define "awx.text" -}}
  {{- $value := last . -}}
  {{- if or (kindIs "invalid" $value) (eq (toString $value) "") -}}
    {{- fail (printf "%s is empty; give it a value" (first .)) -}}
  {{- else if kindIs "string" $value -}}
    {{- $value -}}
  {{- else if and (kindIs "float64" $value) (regexMatch "^-?[0-9]{1,15}$" (toJson $value)) -}}
    {{- toJson $value -}}
  {{- else -}}
    {{- fail (printf "%s is not read as it was written; put it in quotes, or use --set-string" (first .)) -}}
  {{- end -}}
{{- end -}}

{{- /* Whether a switch that may be unset is on. Takes the switch, and what it is when unset. */ -}}
{{- define "awx.isOn" -}}
  {{- if ternary (first .) (last .) (kindIs "bool" (first .)) }}true{{ end -}}
{{- end -}}
