{{- $v := include "awx.values" . | fromJson -}}
{{- /* For each entry of customSecrets, the Secret's keys and the values that fill them. */ -}}
{{- $tls := dict "tls.crt" "certificate" "tls.key" "key" -}}
{{- $sources := dict
  "admin" (dict "password" "password")
  "ldap" (dict "ldap-password" "password")
  "ldapCacert" (dict "ldap-ca.crt" "crt")
  "bundleCacert" (dict "bundle-ca.crt" "crt")
  "eePullCredentials" (dict "url" "url" "username" "username" "password" "password")
  "ingressTls" $tls
  "routeTls" $tls
-}}
{{- /* By name, since several entries may share one Secret. */ -}}
{{- $secrets := dict -}}
{{- range $entry, $about := include "awx.customSecrets" . | fromJson -}}
  {{- $given := get $v.customSecrets $entry -}}
  {{- $secret := get $secrets .name | default (dict "metadata" (dict "name" .name) "type" "Opaque" "texts" (dict)) -}}
  {{- $_ := set $secrets .name $secret -}}
  {{- if and (eq $entry "ingressTls") $given.selfSignedCert -}}
    {{- include "awx.selfSign" (list $ $secret) -}}
  {{- else -}}
    {{- range $key, $source := get $sources $entry | default dict -}}
      {{- $_ := set $secret.texts $key (include "awx.text" (list (printf "customSecrets.%s.%s" $entry $source) (get $given $source))) -}}
    {{- end -}}
  {{- end -}}
  {{- if hasSuffix "Tls" $entry -}}
    {{- $_ := set $secret "type" "kubernetes.io/tls" -}}
    {{- if and (eq $entry "ingressTls") $given.labels }}{{ $_ := set $secret.metadata "labels" $given.labels }}{{ end -}}
  {{- else if eq $entry "secretKey" -}}
    {{- $_ := set $secret.texts "secret_key" (include "awx.secretKey" (list $ .name $given.key)) -}}
  {{- else if eq $entry "eePullCredentials" -}}
    {{- $_ := set $secret.texts "ssl_verify" (toString $given.sslVerify | default "false") -}}
  {{- else if eq $entry "cpPullCredentials" -}}
    {{- $_ := set $secret "type" "kubernetes.io/dockerconfigjson" -}}
    {{- $_ := set $secret.texts ".dockerconfigjson" (include "awx.dockerConfig" $given.dockerconfig) -}}
  {{- end -}}
{{- end -}}
{{- range $secrets -}}
  {{- include "awx.printSecret" (list $ .) -}}
{{- end -}}
