{{- /* The name of each enabled Secret of customSecrets, and the field that names it, by its key there. */ -}}
{{- define "awx.customSecrets" -}}
  {{- $v := include "awx.values" . | fromJson -}}
  {{- $enabled := dict -}}
  {{- range $key, $about := dict
    "admin" (list "admin_password_secret" "admin-password")
    "secretKey" (list "secret_key_secret" "secret-key")
    "ingressTls" (list "ingress_tls_secret" "ingress-tls")
    "routeTls" (list "route_tls_secret" "route-tls")
    "ldapCacert" (list "ldap_cacert_secret" "custom-certs")
    "bundleCacert" (list "bundle_cacert_secret" "custom-certs")
    "ldap" (list "ldap_password_secret" "ldap-password")
    "eePullCredentials" (list "ee_pull_credentials_secret" "ee-pull-credentials")
    "cpPullCredentials" (list "image_pull_secrets" "cp-pull-credentials")
  -}}
    {{- $given := get $v.customSecrets $key -}}
    {{- if and $v.customSecrets.enabled $given.enabled -}}
      {{- $name := $given.secretName | default (print $v.AWX.name "-" (last $about)) -}}
      {{- $inSpec := get $v.AWX.spec (first $about) -}}
      {{- if and $inSpec (kindIs "string" $inSpec) }}{{ $name = $inSpec }}{{ end -}}
      {{- $_ := set $enabled $key (dict "name" $name "field" (first $about)) -}}
    {{- end -}}
  {{- end -}}
  {{- toJson $enabled -}}
{{- end -}}

{{- define "awx.databaseSecretName" -}}
  {{- .postgres.secretName | default (print .name "-postgres-configuration") -}}
{{- end -}}

{{- /* Takes the context, and a mapping with metadata, type and the texts. */ -}}
{{- define "awx.printSecret" -}}
  {{- $secret := last . -}}
  {{- $data := dict -}}
  {{- range $key, $text := $secret.texts }}{{ $_ := set $data $key (b64enc $text) }}{{ end -}}
  {{- $_ := set $secret.metadata "namespace" (first .).Release.Namespace -}}
  {{- include "awx.printKept" (dict "apiVersion" "v1" "kind" "Secret" "metadata" $secret.metadata "type" $secret.type "data" $data) -}}
{{- end -}}

{{- /* Written out, because the order of the keys is part of a Secret that may exist. */ -}}
{{- define "awx.dockerConfig" -}}
  {{- $place := "customSecrets.cpPullCredentials.dockerconfig" -}}
  {{- if not . }}{{ fail (print $place " is empty; list a registry with its username and password") }}{{ end -}}
  {{- $registries := list -}}
  {{- $entries := list -}}
  {{- range $index, $item := kindIs "map" . | ternary (list .) . -}}
    {{- $registry := .registry | default "https://index.docker.io/v1/" -}}
    {{- if has $registry $registries }}{{ fail (printf "%s names %s twice; keep one" $place $registry) }}{{ end -}}
    {{- $registries = append $registries $registry -}}
    {{- $user := include "awx.text" (list (printf "%s[%d].username" $place $index) .username) -}}
    {{- $password := include "awx.text" (list (printf "%s[%d].password" $place $index) .password) -}}
    {{- $entries = append $entries (printf `%s:{"username":%s,"password":%s,"email":%s,"auth":"%s"}`
      (toRawJson $registry) (toRawJson $user) (toRawJson $password) (.email | default "" | toRawJson) (print $user ":" $password | b64enc)) -}}
  {{- end -}}
  {{- printf `{"auths":{%s}}` (join "," $entries) -}}
{{- end -}}

{{- /* Fills in a Secret: a certificate is made once for a host name. Takes the context and the Secret. */ -}}
{{- define "awx.selfSign" -}}
  {{- $ := first . -}}
  {{- $secret := last . -}}
  {{- $spec := (include "awx.values" $ | fromJson).AWX.spec -}}
  {{- $host := $spec.hostname | required "customSecrets.ingressTls.selfSignedCert needs AWX.spec.hostname" -}}
  {{- $live := lookup "v1" "Secret" $.Release.Namespace $secret.metadata.name -}}
  {{- $notes := ($live.metadata).annotations | default dict -}}
  {{- $signedFor := get $notes "awx.ansible.com/self-signed-for" -}}
  {{- if and $live (not (hasKey $notes "helm.sh/resource-policy")) -}}
    {{- /* The community chart's Secret does not say. */ -}}
    {{- $signedFor = ((include "awx.live" $ | fromJson).spec).hostname | default $host -}}
  {{- end -}}
  {{- if eq $signedFor $host -}}
    {{- range $key, $value := $live.data }}{{ $_ := set $secret.texts $key (b64dec $value) }}{{ end -}}
  {{- else -}}
    {{- $made := genSelfSignedCert $host nil (list $host) 825 -}}
    {{- $_ := set $secret "texts" (dict "tls.crt" $made.Cert "tls.key" $made.Key) -}}
  {{- end -}}
  {{- $_ := set $secret.metadata "annotations" (dict "awx.ansible.com/self-signed-for" $host) -}}
{{- end -}}

{{- /* The secret key, unless it would replace the one that opens the data. Takes the context, the Secret's name and the key. */ -}}
{{- define "awx.secretKey" -}}
  {{- $ := first . -}}
  {{- $name := index . 1 -}}
  {{- $inUse := dig "data" "secret_key" "" (lookup "v1" "Secret" $.Release.Namespace $name) | b64dec -}}
  {{- /* The community chart stored a long number as 1.234567e+06. */ -}}
  {{- $key := $inUse -}}
  {{- if not (and $inUse (eq $inUse (toString (last .)))) -}}
    {{- $key = include "awx.text" (list "customSecrets.secretKey.key" (last .)) -}}
  {{- end -}}
  {{- $rotate := "awx.ansible.com/rotate-secret-key" -}}
  {{- if and $inUse (ne $inUse $key) (not (hasKey (include "awx.values" $ | fromJson).AWX.annotations $rotate)) -}}
    {{- fail (printf "customSecrets.secretKey.key differs from the key in Secret %s, with which AWX's credentials are encrypted. Put the old key back; or, to rotate it, also set %s in AWX.annotations" $name $rotate) -}}
  {{- end -}}
  {{- $key -}}
{{- end -}}
