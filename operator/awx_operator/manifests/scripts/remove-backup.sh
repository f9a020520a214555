# Deletes what one AWXBackup has written, and nothing else.
folders=$(folders_of "$BACKUP_UID")
# Upstream's backups have no manifest, so the status is all that tells whose they are.
if [ -n "$FOLDER" ] && [ -d "$FOLDER" ] && [ ! -L "$FOLDER" ] && [ ! -e "$FOLDER/manifest.yml" ]; then
  folders=$FOLDER
fi
remove() {
  for folder in $folders; do # Renamed first, so that half a backup never passes for one.
    mv -T "$folder" "/backups/.incomplete-removed-$BACKUP_UID-${folder##*/}" || return
  done
  rm -rf /backups/.incomplete-*-"$BACKUP_UID"-*
}
attempt remove || refuse JobFailed "User $(id -u) cannot delete the backup from claim $CLAIM: $(cause)"
