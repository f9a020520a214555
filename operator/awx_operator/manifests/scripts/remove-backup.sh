# Deletes what one AWXBackup has written, and nothing else.
# What cannot be read would pass for absent, or for upstream's.
for path in /backups "$FOLDER" "$FOLDER/manifest.yml"; do
  [ ! -e "$path" ] || [ -r "$path" ] || refuse JobFailed "User $(id -u) cannot read $path on claim $CLAIM"
done
if [ -n "${SILENT_SINCE:-}" ]; then
  for manifest in /backups/tower-openshift-backup-*/manifest.yml; do
    if names_origin "$manifest" && [ "$(stat -c %Y "$manifest")" -ge "$SILENT_SINCE" ]; then
      echo "The folder stays, since the cluster that made it still makes backups on this volume."
      exit 0
    fi
  done
fi
# A provisioner that builds its paths from names gives a cloned claim the original's folder. So the volume must
# be a whole disk, or have an id in its path.
is_unshared() {
  awk -v place=/backups '$5 == place { print $4, $(NF - 1) }' /proc/self/mountinfo | tail -n 1 |
    grep -qE '^/ /dev/|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}'
}
if [ "${IS_COPY:-}" = true ] && ! is_unshared; then
  report kept shared
  echo "The folder stays, since the volume's path does not show that the original has another."
  exit 0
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
