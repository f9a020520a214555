{{- /* The operator's Deployment, with every value applied. */ -}}
{{- define "awx.deployment" -}}
  {{- $v := include "awx.values" . | fromJson -}}
  {{- $objects := include "awx.generated" (list . "operator") | fromJson -}}
  {{- $deployment := get $objects "Deployment/awx-operator-controller-manager" -}}
  {{- $ours := deepCopy $deployment.spec.template.spec -}}
  {{- $manager := first $ours.containers | deepCopy -}}

  {{- /* A selector cannot be changed, and this is the community chart's. */ -}}
  {{- range list $deployment.metadata.labels $deployment.spec.selector.matchLabels $deployment.spec.template.metadata.labels -}}
    {{- $_ := set . "helm.sh/chart" "awx-operator" -}}
  {{- end -}}
  {{- with $v.environment -}}
    {{- $_ := set $deployment.spec.template.metadata.annotations "checksum/environment" (toJson . | sha256sum) -}}
  {{- end -}}
  {{- $_ := set $deployment.spec "replicas" $v.replicas -}}
  {{- $_ := unset $deployment.spec.template.spec "topologySpreadConstraints" -}}
  {{- $_ := set $deployment.spec.template.spec "containers" list -}}
  {{- $_ := mergeOverwrite $deployment (get $v "operator-controller") -}}
  {{- $pod := $deployment.spec.template.spec -}}
  {{- if and (gt (int $deployment.spec.replicas) 1) (not (hasKey $pod "topologySpreadConstraints")) -}}
    {{- $_ := set $pod "topologySpreadConstraints" $ours.topologySpreadConstraints -}}
  {{- end -}}

  {{- /* The operator guards its metrics itself, so whatever is said of kube-rbac-proxy is dropped. */ -}}
  {{- $containers := list $manager -}}
  {{- range $pod.containers -}}
    {{- if eq .name $manager.name -}}
      {{- $_ := mergeOverwrite $manager . -}}
    {{- else if ne .name "kube-rbac-proxy" -}}
      {{- $containers = append $containers . -}}
    {{- end -}}
  {{- end -}}
  {{- range $containers -}}
    {{- $_ := mergeOverwrite . (get (get $v "operator-controller-containers") .name | default dict) -}}
  {{- end -}}
  {{- $_ := set $pod "containers" $containers -}}

  {{- /* Lists that were written for upstream's image replace ours, and lack what this image needs. */ -}}
  {{- $own := first $ours.containers -}}
  {{- $args := $own.args -}}
  {{- range $manager.args -}}
    {{- if not (or (has . $own.args) (eq (toString .) "--metrics-bind-address=127.0.0.1:8080")) -}}
      {{- $args = append $args . -}}
    {{- end -}}
  {{- end -}}
  {{- $_ := set $manager "args" $args -}}
  {{- include "awx.restoreItems" (list $manager $own "envFrom" "configMapRef") -}}
  {{- include "awx.restoreItems" (list $manager $own "volumeMounts" "mountPath") -}}
  {{- include "awx.restoreItems" (list $pod $ours "volumes" "name") -}}

  {{- if include "awx.isUpstreamImage" $manager.image -}}
    {{- $_ := set $manager "image" $own.image -}}
  {{- end -}}
  {{- $_ := set $manager "image" ($v.image | default $manager.image) -}}
  {{- if $v.allNamespaces -}}
    {{- $env := list -}}
    {{- range $manager.env -}}
      {{- if ne .name "WATCH_NAMESPACE" }}{{ $env = append $env . }}{{ end -}}
    {{- end -}}
    {{- $_ := set $manager "env" $env -}}
  {{- end -}}
  {{- toJson $deployment -}}
{{- end -}}

{{- /* Takes a mapping, its original, the name of a list in both, and the key by which its items differ. */ -}}
{{- define "awx.restoreItems" -}}
  {{- $list := index . 2 -}}
  {{- $key := index . 3 -}}
  {{- $items := get (first .) $list | default list -}}
  {{- $present := list -}}
  {{- range $items }}{{ $present = append $present (get . $key) }}{{ end -}}
  {{- range get (index . 1) $list -}}
    {{- if not (has (get . $key) $present) }}{{ $items = prepend $items . }}{{ end -}}
  {{- end -}}
  {{- $_ := set (first .) $list $items -}}
{{- end -}}

{{- /* Also in a mirror, where only the version tells. */ -}}
{{- define "awx.isUpstreamImage" -}}
  {{- if regexMatch "(^|/)ansible/awx-operator[:@]|awx-operator:2\\.[0-9]+\\.[0-9]+(@|$)" . }}true{{ end -}}
{{- end -}}
