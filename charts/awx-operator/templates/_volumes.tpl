{{- /* Those of customVolumes that the AWX would use, with every default filled in. */ -}}
{{- define "awx.volumes" -}}
  {{- $v := include "awx.values" . | fromJson -}}
  {{- $spec := $v.AWX.spec -}}
  {{- $used := dict
    "postgres" (not (or $v.AWX.postgres.enabled $spec.postgres_configuration_secret))
    "projects" (and $spec.projects_persistence (not $spec.projects_existing_claim))
  -}}
  {{- $volumes := dict -}}
  {{- range $part, $isUsed := $used -}}
    {{- $given := get $v.customVolumes $part -}}
    {{- if and $given.enabled $isUsed -}}
      {{- $name := printf "%s-%s-volume" $v.AWX.name $part -}}
      {{- /* A volume cannot move. The community chart put the database at this path, whatever hostPath said. */ -}}
      {{- $path := coalesce
        (dig "spec" "hostPath" "path" "" (lookup "v1" "PersistentVolume" "" $name))
        $given.hostPath
        (eq $part "postgres" | ternary "/var/lib/pgsql/data/userdata" "")
      -}}
      {{- $_ := set $volumes $part (dict
        "name" $name
        "path" (required "customVolumes.projects.hostPath is empty; name a folder of the node" $path)
        "class" (coalesce $given.storageClassName (get $spec (print $part "_storage_class")) $name)
        "size" (coalesce $given.size (get $spec (print $part "_storage_size")) "8Gi")
        "mode" (coalesce $given.accessModes (get $spec (print $part "_storage_access_mode")) "ReadWriteOnce")
        "policy" ($given.reclaimPolicy | default "Retain")
      ) -}}
    {{- end -}}
  {{- end -}}
  {{- toJson $volumes -}}
{{- end -}}
