# Deletes what one AWXBackup has written, and nothing else.
# What cannot be read would pass for absent, or for upstream's.
for path in /backups "$FOLDER" "$FOLDER/manifest.yml"; do
  [ ! -e "$path" ] || [ -r "$path" ] || refuse JobFailed "User $(id -u) cannot read $path on claim $CLAIM"
done
if [ -n "${SILENT_SINCE:-}" ]; then
  for manifest in /backups/tower-openshift-backup-*/manifest.yml; do
    if grep -qsxF "origin: \"$ORIGIN\"" "$manifest" && [ "$(stat -c %Y "$manifest")" -ge "$SILENT_SINCE" ]; then
      echo "The folder stays, since the cluster that made it still makes backups on this volume."
      exit 0
    fi
  done
fi
folders=$(folders_of "$BACKUP_UID")
if [ -n "$FOLDER" ] && [ -d "$FOLDER" ] && [ ! -L "$FOLDER" ]; then
  # Upstream's backups have no manifest, so the status is all that tells whose they are.
  [ -e "$FOLDER/manifest.yml" ] || folders=$FOLDER
  [ "${DUMP_BYTES:-}" != "$(stat -c %s "$FOLDER/tower.db" 2>/dev/null || echo 0)" ] || folders=$FOLDER
fi
remove() {
  for folder in $folders; do # Renamed first, so that half a backup never passes for one.
    mv -T "$folder" "/backups/.incomplete-removed-$BACKUP_UID-${folder##*/}" || return
  done
  rm -rf /backups/.incomplete-*-"$BACKUP_UID"-*
}
attempt remove || refuse JobFailed "User $(id -u) cannot delete the backup from claim $CLAIM: $(cause)"
