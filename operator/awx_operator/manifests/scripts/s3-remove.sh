name=${FOLDER##*/}
if [ -z "$name" ]; then
  # An unfinished backup may have begun its upload. Its folder must go even if the bucket is out of reach.
  folder=$(folders_of "$BACKUP_UID" | head -n 1)
  [ -n "$folder" ] || exit 0
  name=$(remote_name "$folder")
  refuse() { exit 0; }
fi
if [ -n "${SILENT_SINCE:-}" ]; then
  age=$(($(date +%s) - SILENT_SINCE))
  bucket cat "s3:$REMOTE" --include '/*/manifest.yml' --max-age "${age}s" >/scratch/recent
  if names_origin /scratch/recent; then
    echo "The copy stays, since the cluster that made it still uploads backups."
    exit 0
  fi
fi
bucket delete "s3:$REMOTE/$name" --include "/{$ALL_FILES}" --include "/{$ALL_FILES}.bin"
